// A nest from begin to end.
#include <cstdlib>
#include <new>

#include "backends/loop/overlap.hpp"
#include "backends/loop/translation.hpp"
#include "shim/dispatch/sites.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/loop/api.hpp"
#include "shim/loop/csr_step.hpp"
#include "shim/loop/dispatch.hpp"

namespace shunt::loop {
namespace {

// Moving an element to fresh pages takes about as long as a vectorised loop does for this many flops.
constexpr double flops_per_extra_element = 16;

constexpr int most_csr_steps = 2;
static_assert(size_t{most_csr_steps} * CsrStep::read_count <= most_further_views);

struct Nest {
  const Site* site;
  const View* views;
  char* scratch = nullptr;
  std::array<int, most_csr_steps> csr_steps{-1, -1};
  std::array<Columns, most_csr_steps> csr_columns{};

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

// What a nest's steps need besides their calls.
class Needs {
 public:
  // False if the step is declined.
  bool add(const Translation& translation) {
    extra_elements_ += translation.extra_elements();
    scratch_bytes_ = std::max(scratch_bytes_, translation.scratch_bytes());
    return translation.is_possible() && runtime->mode_of(translation.routine()) != Mode::host;
  }

  bool add(const CsrStep& step) {
    if (!step.lies_plainly()) return false;
    scratch_bytes_ = std::max(scratch_bytes_, step.scratch_bytes());
    return true;
  }

  bool are_worth(double flops) const { return extra_elements_ * flops_per_extra_element <= flops; }

  bool allocate(char*& scratch) const {
    if (scratch_bytes_ != 0) scratch = static_cast<char*>(std::aligned_alloc(64, scratch_bytes_));
    return scratch_bytes_ == 0 || scratch != nullptr;
  }

 private:
  double extra_elements_ = 0;
  uint64_t scratch_bytes_ = 0;
};

uint64_t bit_of(int8_t view) { return view >= 0 && view < most_views ? uint64_t{1} << view : 0; }

// The views that dense steps name. One that they use in different ways counts as a whole.
struct Named {
  uint64_t whole = 0, strictly_upper = 0, strictly_lower = 0;

  void add(int8_t view, Part part) {
    (!part.is_strict ? whole : part.is_upper ? strictly_upper : strictly_lower) |= bit_of(view);
  }
  uint64_t all() const { return whole | strictly_upper | strictly_lower; }
  Reach reach() const {
    return {.strict = (strictly_upper ^ strictly_lower) & ~whole, .upper = strictly_upper};
  }
};

// Surveys the nest's csr_mv steps, and checks all views with what those reach.
[[gnu::noinline]] bool accepts_csr_steps(Nest& nest, const Named& named) {
  std::array<View, most_further_views> read;
  size_t count = 0;
  Reach reach = named.reach();
  for (int i = 0; i < most_csr_steps && nest.csr_steps[i] >= 0; ++i, count += CsrStep::read_count) {
    const Step& step = nest.site->steps[nest.csr_steps[i]];
    for (const int8_t view : {step.a, step.b, step.columns}) {
      if (nest.site->roles[view].use != Use::written) reach.unchecked |= bit_of(view) & ~named.all();
    }
    const std::optional<Columns> columns =
        CsrStep(*nest.site, step, nest.views).survey(nest.scratch, &read[count]);
    if (!columns) return false;
    nest.csr_columns[i] = *columns;
  }
  reach.read_bytes = {read.data(), count};
  return lie_apart({nest.views, nest.site->view_count}, nest.site->roles, reach);
}

bool begin(Run* run, const Site* site, const View* views, double flops) noexcept {
  const KeptErrno kept;
  if (site->view_count > most_views || site->step_count > most_steps || !may_replace_loops()) return false;
  Nest& nest = *new (run) Nest{site, views};
  Needs needs;
  Named named;
  int csr_count = 0;
  for (int index = 0; index < site->step_count; ++index) {
    const Step& step = site->steps[index];
    if (!nest.has_one_type(step)) return false;
    if (const Recipe* recipe = find_recipe(step.routine)) {
      if (!needs.add(nest.translate(step, *recipe))) return false;
      named.add(step.c, part_of(*recipe, 0, step.flags));
      named.add(step.a, part_of(*recipe, 1, step.flags));
      named.add(step.b, part_of(*recipe, 2, step.flags));
    } else if (step.routine == std::string_view("csr_mv") && csr_count < most_csr_steps) {
      const auto lacks = [&](int8_t view) { return nest.view(view) == nullptr; };
      if (std::ranges::any_of(std::array{step.a, step.b, step.starts, step.columns}, lacks) ||
          !needs.add(CsrStep(*site, step, views)))
        return false;
      nest.csr_steps[csr_count++] = index;
    } else {
      return false;
    }
  }
  if (!needs.are_worth(flops) || !needs.allocate(nest.scratch)) return false;
  if (csr_count > 0 ? accepts_csr_steps(nest, named)
                    : lie_apart({views, site->view_count}, site->roles, named.reach()))
    return true;
  std::free(nest.scratch);
  return false;
}

void run_step(Run* run, int32_t index, double alpha, double beta) noexcept {
  const KeptErrno kept;
  const Nest& nest = Nest::in(run);
  const Step& step = nest.site->steps[index];
  for (int i = 0; i < most_csr_steps; ++i) {
    if (nest.csr_steps[i] == index)
      return CsrStep(*nest.site, step, nest.views).run(nest.scratch, nest.csr_columns[i], alpha, beta);
  }
  nest.translate(step, *find_recipe(step.routine)).run(alpha, beta, nest.scratch, [&](const Call& call) {
    dispatch(step.source, step.name, call);
  });
}

void end(Run* run) noexcept {
  if (Nest::in(run).scratch == nullptr) return;
  const KeptErrno kept;
  std::free(Nest::in(run).scratch);
}

bool multiply(const Source& source, Precision precision, const char* routine,
              const std::array<const View*, 3>& views, double flops) noexcept {
  Translation translation(*find_recipe(routine), precision, flag::overwrites, views);
  Needs needs;
  char* scratch = nullptr;
  if (!may_replace_loops() || !needs.add(translation) || !needs.are_worth(flops) || !needs.allocate(scratch))
    return false;
  translation.run(1, 0, scratch, [&](const Call& call) { dispatch(source, "matmul", call); });
  std::free(scratch);
  return true;
}

}  // namespace
}  // namespace shunt::loop

constexpr shunt::LoopApi shunt::loop_api{loop::begin, loop::run_step, loop::end, loop::multiply, note_probe};
