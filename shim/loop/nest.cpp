// A nest from begin to end.
#include <cstdlib>
#include <new>

#include "backends/loop/overlap.hpp"
#include "backends/loop/translation.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/loop/api.hpp"
#include "shim/loop/dispatch.hpp"

namespace shunt::loop {
namespace {

// Moving an element takes about as long as a plain loop does for this many flops.
constexpr double flops_per_extra_element = 4;

struct Nest {
  const Site* site;
  const View* views;
  char* scratch = nullptr;

  static Nest& in(Run* run) { return *std::launder(reinterpret_cast<Nest*>(run)); }

  const View* view(int8_t index) const {
    return index >= 0 && index < site->view_count ? &views[index] : nullptr;
  }

  Translation translate(const Step& step, const Recipe& recipe) const {
    const Precision precision = site->roles[step.c].element_bytes == 4 ? Precision::s : Precision::d;
    return {recipe, precision, step.flags, {view(step.c), view(step.a), view(step.b)}};
  }

  // Whether the step's views hold numbers of one precision.
  bool has_one_type(const Step& step) const {
    if (view(step.c) == nullptr) return false;
    const uint8_t bytes = site->roles[step.c].element_bytes;
    const auto agrees = [&](int8_t index) {
      return view(index) == nullptr || site->roles[index].element_bytes == bytes;
    };
    return (bytes == 4 || bytes == 8) && agrees(step.a) && agrees(step.b);
  }
};
static_assert(sizeof(Nest) <= sizeof(Run));

class KeptErrno {
 public:
  ~KeptErrno() { errno = saved_; }

 private:
  int saved_ = errno;
};

// What the steps use of each view. One that they use in different ways counts as a whole.
class Parts {
 public:
  void note(int8_t view, Part part) {
    if (view < 0 || view >= most_views) return;
    const bool is_first = (named_ >> view & 1) == 0;
    if (is_first || !part.is_strict || part.is_upper != parts_[view].is_upper)
      parts_[view] = is_first ? part : Part{};
    named_ |= uint64_t{1} << view;
  }
  const Part* data() const { return parts_.data(); }

 private:
  std::array<Part, most_views> parts_{};
  uint64_t named_ = 0;
};

bool begin(Run* run, const Site* site, const View* views, double flops) noexcept {
  const KeptErrno kept;
  if (site->view_count > most_views || site->step_count > most_steps || !may_replace_loops()) return false;
  Nest& nest = *new (run) Nest{site, views};
  Parts parts;
  double extra_elements = 0;
  uint64_t scratch_bytes = 0;
  for (const Step& step : std::span(site->steps, site->step_count)) {
    const Recipe* recipe = find_recipe(step.routine);
    if (recipe == nullptr || !nest.has_one_type(step)) return false;
    const Translation translation = nest.translate(step, *recipe);
    if (!translation.is_possible() || runtime->mode_of(translation.routine()) == Mode::host) return false;
    extra_elements += translation.extra_elements();
    scratch_bytes = std::max(scratch_bytes, translation.scratch_bytes());
    parts.note(step.c, part_of(*recipe, 0, step.flags));
    parts.note(step.a, part_of(*recipe, 1, step.flags));
    parts.note(step.b, part_of(*recipe, 2, step.flags));
  }
  if (extra_elements * flops_per_extra_element > flops ||
      !lie_apart({views, site->view_count}, site->roles, parts.data()))
    return false;
  if (scratch_bytes == 0) return true;
  nest.scratch = static_cast<char*>(std::aligned_alloc(64, scratch_bytes));
  return nest.scratch != nullptr;
}

void run_step(Run* run, int32_t index, double alpha, double beta) noexcept {
  const KeptErrno kept;
  const Nest& nest = Nest::in(run);
  const Step& step = nest.site->steps[index];
  nest.translate(step, *find_recipe(step.routine)).run(alpha, beta, nest.scratch, [&](const Call& call) {
    dispatch(&step, call);
  });
}

void end(Run* run) noexcept {
  if (Nest::in(run).scratch == nullptr) return;
  const KeptErrno kept;
  std::free(Nest::in(run).scratch);
}

}  // namespace
}  // namespace shunt::loop

constexpr shunt::LoopApi shunt::loop_api{loop::begin, loop::run_step, loop::end};
