// The routine table for renamed libraries and 64-bit integers. Once its integers are seen to fit 32 bits, a
// call takes the quick paths of the plain name, under slots of its own. Built without exceptions, as
// entry.hpp is.
#include "shim/dispatch/thread_state.hpp"
#include "shim/entry/described_call.hpp"
#include "shim/entry/form.hpp"
#include "shim/entry/numbered.hpp"

namespace shunt {
namespace {

struct Plain {
  std::atomic<void*> enter, search;
};
std::array<Plain, first_forwarded_id> plain_entries;

// As in Entry::repeated_slot, but with whole integers.
template <Abi abi, bool wide>
[[gnu::always_inline]] inline bool repeats(const Slot* slot, const ThreadState& thread, Passed& passed,
                                           size_t id, Naming naming) {
  const uint64_t context = thread.context | switches.tag.load(std::memory_order_relaxed);
  if (slot->key.site != passed.site || slot->repeat.tag != (repeat_tag(id, naming) | context) ||
      !slot->is_quick())
    return false;
  const Form& form = forms[id];
  const int32_t* kept = slot->repeat.integers.data();
  if (abi == Abi::cblas && form.has_layout && *kept++ != layout_in(passed)) return false;
  for (const Move move : form.flags()) {
    if (*kept++ != flag_in(passed, move, abi)) return false;
  }
  for (const Move move : form.integers()) {
    if (*kept++ != integer_in(passed, move, abi, wide)) return false;
  }
  return true;
}

// NumPy has one site for all the products of a program. So a site also keeps a few earlier slots, as if they
// were those of the addresses after it.
template <Abi abi, bool wide>
[[gnu::always_inline]] inline Slot* repeated_slot(ThreadState& thread, Passed& passed, size_t id,
                                                  Naming naming) {
  Slot* last = thread.recent_slot(passed.site);
  if (repeats<abi, wide>(last, thread, passed, id, naming)) [[likely]]
    return last;
  const Form& form = forms[id];
  const auto earlier = [&](auto integer_of) -> Slot*& {
    uint32_t hash = 0;
    for (const Move& move : form.integers())
      hash = (hash + static_cast<uint32_t>(integer_of(move))) * 0x9e3779b1;
    return thread.recent_slot(static_cast<const char*>(passed.site) + 1 + (hash >> 28));
  };
  Slot* slot = earlier([&](const Move& move) { return integer_in(passed, move, abi, wide); });
  if (repeats<abi, wide>(slot, thread, passed, id, naming)) return slot;
  const int32_t* kept = last->repeat.integers.data() + (form.has_layout ? 1 : 0);
  if (last->key.site == passed.site)
    earlier([&](const Move& move) { return kept[&move - form.moves.data()]; }) = last;
  return nullptr;
}

template <Abi abi, bool wide>
[[gnu::noinline]] void* search(Passed& passed, size_t id, Naming naming) {
  const Form& form = forms[id];
  const Symbol symbol = symbol_of(*form.routine, abi, naming);
  const Convention convention = convention_at(passed.site, symbol);
  if (naming == Naming::plain_wide && !convention.is_wide) return plain_entries[id].enter.load();
  // LAPACK writes integers too.
  bool is_as_plain = this_thread != nullptr && !convention.hides_result && !convention.is_narrowed &&
                     (!wide || form.routine->operation->level != Level::lapack);
  if (wide && is_as_plain) {
    uint64_t offsets = 0;  // from the least integer of 32 bits
    for (const Move move : form.integers())
      offsets |= static_cast<uint64_t>(integer_in(passed, move, abi, true)) - INT32_MIN;
    is_as_plain = offsets <= UINT32_MAX;
  }
  if (!is_as_plain) return complete_described(passed, symbol, passed.site), nullptr;
  this_thread->naming = naming;
  return plain_entries[id].search.load();
}

template <Abi abi, bool wide>
void* enter(Passed& passed, size_t id, Naming naming) {
  ThreadState* thread = this_thread;
  Slot* slot = thread != nullptr ? repeated_slot<abi, wide>(*thread, passed, id, naming) : nullptr;
  if (slot == nullptr) return search<abi, wide>(passed, id, naming);
  slot->count();
  thread->repeating = slot;
  return slot->repeat.next;
}

// From Entry::dispatch_slowly, with the site and the family as further arguments.
[[gnu::noinline]] void* take_back(Passed& passed, size_t id) {
  const Form& form = forms[id];
  const auto naming = static_cast<Naming>(reinterpret_cast<uintptr_t>(passed.word(form.words + 1)));
  complete_described(passed, symbol_of(*form.routine, static_cast<Abi>(id % 2), naming),
                     passed.word(form.words));
  return nullptr;
}

}  // namespace

void* adapt(Passed& passed, size_t id, Naming naming) {
  if (naming == Naming::plain) [[unlikely]]
    return take_back(passed, id);
  if (static_cast<Abi>(id % 2) == Abi::cblas)
    return is_wide(naming) ? enter<Abi::cblas, true>(passed, id, naming)
                           : enter<Abi::cblas, false>(passed, id, naming);
  return is_wide(naming) ? enter<Abi::fortran, true>(passed, id, naming)
                         : enter<Abi::fortran, false>(passed, id, naming);
}

void set_plain_entries(size_t id, EntryPoints points) {
  plain_entries[id].enter = points.enter;
  plain_entries[id].search = points.search;
}

}  // namespace shunt
