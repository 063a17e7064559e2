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

// As Entry::repeated_slot, but with whole integers.
template <Abi abi, bool wide>
[[gnu::always_inline]] inline Slot* repeated_slot(ThreadState& thread, Passed& passed, size_t id,
                                                  Naming naming) {
  Slot* slot = thread.recent_slot(passed.site);
  const uint64_t context = thread.context | switches.tag.load(std::memory_order_relaxed);
  if (slot->key.site != passed.site || slot->repeat.tag != (repeat_tag(id, naming) | context) ||
      !slot->is_quick())
    return nullptr;
  const Form& form = forms[id];
  const int32_t* kept = slot->repeat.integers.data();
  int64_t difference = abi == Abi::cblas && form.has_layout ? *kept++ ^ layout_in(passed) : 0;
  for (const Move move : form.flags()) difference |= *kept++ ^ flag_in(passed, move, abi);
  for (const Move move : form.integers()) difference |= *kept++ ^ integer_in(passed, move, abi, wide);
  return difference == 0 ? slot : nullptr;
}

[[gnu::noinline]] void* search(Passed& passed, size_t id, Naming naming) {
  const Form& form = forms[id];
  const Symbol symbol = symbol_of(*form.routine, static_cast<Abi>(id % 2), naming);
  const Convention convention = convention_at(passed.site, symbol);
  if (naming == Naming::plain_wide && !convention.is_wide) return plain_entries[id].enter.load();
  bool is_as_plain = this_thread != nullptr && !convention.hides_result && !convention.is_narrowed;
  if (is_as_plain && is_wide(naming)) {
    // LAPACK writes integers too.
    is_as_plain = form.routine->operation->level != Level::lapack;
    for (const Move move : form.integers())
      is_as_plain &= fits_32_bits(integer_in(passed, move, symbol.abi, true));
  }
  if (!is_as_plain) return complete_described(passed, symbol, passed.site), nullptr;
  this_thread->naming = naming;
  return plain_entries[id].search.load();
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
  ThreadState* thread = this_thread;
  if (thread == nullptr) [[unlikely]]
    return search(passed, id, naming);
  const bool is_cblas = static_cast<Abi>(id % 2) == Abi::cblas;
  Slot* slot = is_wide(naming) ? is_cblas ? repeated_slot<Abi::cblas, true>(*thread, passed, id, naming)
                                          : repeated_slot<Abi::fortran, true>(*thread, passed, id, naming)
               : is_cblas ? repeated_slot<Abi::cblas, false>(*thread, passed, id, naming)
                               : repeated_slot<Abi::fortran, false>(*thread, passed, id, naming);
  if (slot == nullptr) return search(passed, id, naming);
  slot->count();
  thread->repeating = slot;
  return slot->repeat.next;
}

void set_plain_entries(size_t id, EntryPoints points) {
  plain_entries[id].enter = points.enter;
  plain_entries[id].search = points.search;
}

}  // namespace shunt
