// Records and forwards the LAPACK routines outside the routine table, and offers the stages among them to
// the policy. Built without exceptions, as entry.hpp is.
#include <fnmatch.h>

#include <algorithm>
#include <span>
#include <string_view>

#include "backends/routine/stages.hpp"
#include "policy/shape/shape_class.hpp"
#include "shim/dispatch/request.hpp"
#include "shim/entry/arguments.hpp"
#include "shim/entry/entries.hpp"
#include "shim/entry/numbered.hpp"
#include "shim/entry/wide_stages.hpp"
#include "shim/entry/widths.hpp"
#include "shim/host/precautions.hpp"
#include "shim/sparse/routines.hpp"

namespace shunt {

// Up to this order OpenBLAS finds the same eigenvalues, bit for bit, with and without vectors. Shunt's
// plans would not, since the order of their sums depends on the operands' sizes.
constexpr int64_t largest_kept_order = 128;

constexpr int64_t least_long_side = 64;

// generate.cpp
extern "C" {
[[gnu::visibility("hidden")]] extern const ForwardedRoutine shunt_forwarded_begin[], shunt_forwarded_end[];
}

namespace {

[[gnu::always_inline]] inline int64_t size_at(Passed& passed, uint8_t position, bool wide) {
  return position != ForwardedRoutine::absent ? integer_at(passed.word(position), wide) : 0;
}

// Says whether the host has had the call. A slot may hold all sizes, and only small calls can do without the
// shelter and the host's precautions. Hidden lengths that a C caller left out are copied too: the host would
// have read the same words.
[[gnu::always_inline]] inline bool forward_quickly(Passed& passed, const ForwardedRoutine& routine,
                                                   const SlotKey& key, bool wide) {
  static_assert(least_long_side <= largest_kept_order);
  ThreadState* thread = this_thread;
  const int64_t sides =
      size_at(passed, routine.m, wide) | size_at(passed, routine.n, wide) | size_at(passed, routine.k, wide);
  if (thread == nullptr || static_cast<uint64_t>(sides) >= least_long_side || !has_default_modes())
    return false;
  const Frame frame(*thread, key.site, routine.inside, routine.name.data());
  Slot* slot = thread->find(frame.in_context(key));
  if (slot == nullptr || !slot->is_quick()) return false;
  slot->count();
  call_with(slot->host_function, passed, routine.words);
  return true;
}

[[gnu::noinline]] void forward_by_shape(Passed& passed, const ForwardedRoutine& routine, Naming naming) {
  const bool wide = is_wide(naming);
  const auto size = [&](uint8_t position) { return size_at(passed, position, wide); };
  const bool is_past_keeping = routine.inside == Inside::kept && size(routine.n) > largest_kept_order;
  const Inside inside = is_past_keeping ? Inside::settled : routine.inside;
  SlotKey key{passed.site, uint64_t{routine.id} << 32};
  // The host answers a workspace query, in a slot of its own. So it does a small stage, and one whose
  // integers are too large.
  const bool is_query = size(routine.lwork) < 0;
  const bool plannable = routine.stage != ForwardedRoutine::absent && !is_query &&
                         std::min(size(routine.m), size(routine.n)) >= least_stage_order &&
                         (!wide || stage_fits(stages[routine.stage], passed));
  key.tag |= routine.stage != ForwardedRoutine::absent && !plannable ? tag::unplanned_stage : 0;
  const Shape shape =
      plannable || switches.reporting ? Shape{size(routine.m), size(routine.n), size(routine.k)} : Shape{};
  if (switches.reporting) {
    for (size_t i = 0; i < routine.flags.size() && routine.flags[i] != ForwardedRoutine::absent; ++i) {
      const char letter = *static_cast<const char*>(passed.word(routine.flags[i]));
      key.tag |= uint64_t{static_cast<uint8_t>(letter >= 'a' ? upper_case(letter) : letter)} << (8 * i);
    }
    key.m_and_n = pack_sizes(shape.m, shape.n);
    key.k_and_ku = pack_sizes(shape.k, 0);
  } else if (plannable) {
    key.m_and_n = pack_sizes(size_class(shape.m), size_class(shape.n));
    key.k_and_ku = pack_sizes(size_class(shape.k), 0);
  }
  key = key_for_family(key, naming, shape);
  if (!plannable && forward_quickly(passed, routine, key, wide)) return;

  const auto to_host = [&](void* function) { call_with(function, passed, routine.words); };
  const Symbol symbol{.routine = routine.name.data(), .id = routine.id, .inside = inside, .naming = naming};
  if (naming == Naming::plain && convention_at(key.site, symbol).is_wide)
    return forward_by_shape(passed, routine, Naming::plain_wide);
  StageArguments arguments;
  const Call call{.routine = plannable ? &stages[routine.stage] : nullptr,
                  .m = shape.m,
                  .n = shape.n,
                  .k = shape.k,
                  .lapack = &arguments};
  for (size_t i = 0; plannable && i < std::min<size_t>(routine.words, StageArguments::most); ++i)
    arguments.words[i] = passed.word(i);
  if (serve({symbol, key, shape, plannable ? &call : nullptr}, to_host) && wide)
    widen_stage_results(stages[routine.stage], passed);
}

}  // namespace

void forward_routine(Passed& passed, size_t id, Naming naming) {
  const ForwardedRoutine& routine = shunt_forwarded_begin[id - first_forwarded_id];
  // Only a report and a stage's plans need more of a key than this.
  if (!switches.reporting && routine.stage == ForwardedRoutine::absent) [[likely]] {
    const SlotKey key{passed.site, uint64_t{routine.id} << 32};
    // The plain names come apart, which saves them 16 instructions.
    if (naming == Naming::plain
            ? forward_quickly(passed, routine, key, false)
            : forward_quickly(passed, routine, key_for_family(key, naming), is_wide(naming)))
      return;
  }
  forward_by_shape(passed, routine, naming);
}

const ForwardedRoutine* find_forwarded(std::string_view routine) {
  for (const ForwardedRoutine& each : std::span(shunt_forwarded_begin, shunt_forwarded_end)) {
    if (each.name[0] == routine[0] && each.name.data() == routine) return &each;
  }
  return nullptr;
}

bool matches_a_routine(const char* pattern) {
  const auto matches = [&](const auto& routine) { return fnmatch(pattern, routine.name.data(), 0) == 0; };
  return std::ranges::any_of(routines, matches) ||
         std::any_of(shunt_forwarded_begin, shunt_forwarded_end, matches) ||
         std::ranges::any_of(sparse_routines,
                             [&](const SparseRoutine& each) { return each.is_recorded() && matches(each); });
}

}  // namespace shunt
