// The routine table for renamed libraries and 64-bit integers. It takes the same three paths as entry.hpp, by
// a table and not by templates. Bad arguments are left to the host, whose handler has the family's name.
// Built without exceptions, as entry.hpp is.
#include <unistd.h>

#include <cerrno>
#include <cstdlib>

#include "backends/system/log.hpp"
#include "shim/defer/region.hpp"
#include "shim/entry/entry.hpp"
#include "shim/entry/form.hpp"
#include "shim/entry/widths.hpp"

namespace shunt {
namespace {

std::array<std::atomic<void*>, first_forwarded_id> narrow_entries;

// One call. `wide` is the width of the caller's integers.
template <Abi abi, bool wide>
class Adaptor {
 public:
  [[gnu::always_inline]] Adaptor(Passed& passed, size_t id, Naming naming, const void* site)
      : passed_(passed), form_(forms[id]), id_(id), naming_(naming), site_(site) {}

  [[gnu::always_inline]] void* enter() const {
    Slot* slot = repeated_slot();
    if (slot == nullptr) return Adaptor(*this).search();
    slot->count();
    if (slot->plan == &host_plan) return slot->host_function;
    Decoded decoded;
    decode(decoded);
    from_layout(decoded.call);
    return run(*slot, decoded.call) ? nullptr : Adaptor(*this).search(false);
  }

 private:
  uint64_t repeat_tag() const {
    return uint64_t{id_} << 32 | static_cast<uint64_t>(naming_) << 1 | tag::repeatable;
  }
  Symbol symbol() const { return symbol_of(*form_.routine, abi, naming_); }

  [[gnu::always_inline]] int32_t layout() const {
    return abi == Abi::cblas && form_.has_layout ? integer_at(&passed_.registers[0], false) : 0;
  }

  [[gnu::always_inline]] int32_t flag(Move move) const {
    void*& word = passed_.at(move.place);
    return abi == Abi::cblas ? static_cast<int32_t>(reinterpret_cast<intptr_t>(word))
                             : *static_cast<const uint8_t*>(word);
  }

  [[gnu::always_inline]] int64_t integer(Move move) const {
    void*& word = passed_.at(move.place);
    if constexpr (abi == Abi::fortran) return integer_at(word, wide);
    const auto value = reinterpret_cast<intptr_t>(word);
    return wide ? value : static_cast<int32_t>(value);
  }

  // All that a repeat has in common with the call before it.
  template <class Visit>
  [[gnu::always_inline]] void for_each_discrete(Repeat& repeat, Visit visit) const {
    int32_t* kept = repeat.integers.data();
    if (abi == Abi::cblas && form_.has_layout) visit(*kept++, layout());
    for (const Move move : form_.flags()) visit(*kept++, flag(move));
    for (const Move move : form_.integers()) visit(*kept++, integer(move));
  }

  [[gnu::always_inline]] Slot* repeated_slot() const {
    ThreadState* thread = this_thread;
    if (thread == nullptr) return nullptr;
    Slot* slot = thread->recent_slot(site_);
    const uint64_t context = thread->context | switches.tag.load(std::memory_order_relaxed);
    if (slot->key.site != site_ || slot->repeat.tag != (repeat_tag() | context) || !slot->is_quick())
      return nullptr;
    int64_t difference = 0;
    for_each_discrete(slot->repeat, [&](int32_t kept, int64_t value) { difference |= kept ^ value; });
    return difference == 0 ? slot : nullptr;
  }

  // Says whether all integers fit 32 bits.
  [[gnu::always_inline]] bool decode(Decoded& decoded) const {
    const auto put = [&](Move move, auto value) {
      std::memcpy(reinterpret_cast<char*>(&decoded) + move.offset, &value, sizeof value);
    };
    const Operation& operation = *form_.routine->operation;
    decoded.call.routine = form_.routine;
    if (abi == Abi::fortran && operation.level == Level::lapack) decoded.call.lapack = &decoded.lapack;
    const Arg* arg = operation.args.begin();
    for (const Move move : form_.flags())
      put(move,
          abi == Abi::cblas ? cblas_letter(*arg++, flag(move)) : upper_case(static_cast<char>(flag(move))));
    bool fits = true;
    for (const Move move : form_.integers()) {
      const int64_t value = integer(move);
      put(move, value);
      fits &= fits_32_bits(value);
    }
    for (const Move move : form_.pointers()) put(move, passed_.at(move.place));
    if constexpr (abi == Abi::cblas) {
      for (const Move move : form_.reals()) put(move, &passed_.at(move.place));
    }
    return fits;
  }

  [[gnu::always_inline]] void from_layout(Call& call) const {
    if (layout() == cblas_row_major) call.operation().from_row_major(call);
  }

  // Flags are checked where the caller put them.
  bool has_good_flags(const Call& call) const {
    if (abi == Abi::fortran || !form_.has_layout) return true;
    const Signature& args = call.operation().args;
    return (layout() == cblas_row_major || layout() == cblas_column_major) &&
           std::all_of(args.begin(), args.begin() + args.flags(),
                       [&](Arg arg) { return is_valid_flag(*call.routine, arg, flag_field(call, arg)); });
  }

  // Lets a plan's value land where the caller takes it from.
  [[gnu::always_inline]] void expect_value(Call& call) const {
    const Returns returns = call.operation().returns;
    if (returns == Returns::nothing || (abi == Abi::cblas && is_complex_dot(*call.routine))) return;
    call.result =
        returns == Returns::index ? static_cast<void*>(&passed_.integer_value) : &passed_.real_values;
  }

  [[gnu::always_inline]] void return_planned_value(const Call& call) const {
    if (abi == Abi::cblas && call.operation().returns == Returns::index)
      passed_.integer_value = std::max<int64_t>(passed_.integer_value - 1, 0);
    if constexpr (!packs_complex_float) {
      if (call.precision() != Precision::c) return;
      std::memcpy(&passed_.real_values[1], reinterpret_cast<char*>(&passed_.real_values) + sizeof(float),
                  sizeof(float));
    }
  }

  // For a call that the slot has counted. If its plan declines, that is undone.
  [[gnu::always_inline]] bool run(Slot& slot, Call& call) const {
    expect_value(call);
    if (!run_counted(*this_thread, slot, call)) return false;
    return_planned_value(call);
    return true;
  }

  [[gnu::noinline]] void* search(bool may_be_quick = true) const {
    const Convention convention = convention_at(site_, symbol());
    if (naming_ == Naming::plain_wide && !convention.is_wide)
      return narrow_entries[id_].load(std::memory_order_relaxed);
    // A region's queue holds only calls of the plain 32-bit names.
    const auto work = [&] {
      convention.hides_result ? forward_hidden_dot() : check_and_complete(convention, may_be_quick);
      return nullptr;
    };
    return this_thread != nullptr ? outside_regions(*this_thread, work) : work();
  }

  [[gnu::noinline]] void check_and_complete(Convention convention, bool may_be_quick) const {
    Decoded decoded;
    Call& call = decoded.call;
    const bool fits = decode(decoded);
    if (!fits && convention.is_narrowed) give_up("its integers do not fit 32 bits");
    const bool good_flags = has_good_flags(call);
    if (good_flags) from_layout(call);
    const bool valid = fits && good_flags && form_.first_bad_argument(call) == 0;
    bool plannable = valid && !call.conjugated && call.n >= 0 && is_ordinary(call);

    void* narrow_pivots = nullptr;
    if (wide && valid && call.is(op::getrs)) {
      // The program's own may be shared between threads.
      narrow_pivots = decoded.lapack.pivots = narrowed(decoded.lapack.pivots, call.n);
      plannable = narrow_pivots != nullptr;
      if (convention.is_narrowed && !plannable) give_up("memory has run out");
      if (convention.is_narrowed) passed_.word(pivots_of_getrs) = narrow_pivots;
    }
    const bool planned = complete(call, plannable, may_be_quick && !convention.is_narrowed);
    if (narrow_pivots != nullptr) std::free(narrow_pivots);
    if (wide && (planned || convention.is_narrowed)) widen_results(call);
  }

  // Says whether a plan did so.
  [[gnu::always_inline]] bool complete(Call& call, bool plannable, bool may_be_quick) const {
    const Shape shape = shape_of(call);
    const SlotKey key = key_for_family(key_of(call, plannable, symbol(), site_), naming_, shape);
    ThreadState* thread = this_thread;
    Slot* slot = nullptr;
    if (thread != nullptr && may_be_quick) [[likely]] {
      const Frame frame(*thread, site_, symbol().inside, symbol().routine);
      slot = thread->find(frame.in_context(key));
      if (slot != nullptr && !slot->is_quick()) slot = nullptr;
      if (slot != nullptr) [[likely]] {
        slot->count();
        if (plannable) allow_repeats(*thread, *slot, frame);
        if (slot->plan == &host_plan) return call_with(slot->host_function, passed_, form_.words), false;
      }
    }
    return (slot != nullptr && run(*slot, call)) ||
           dispatch_slowly({symbol(), key, shape, plannable ? &call : nullptr}, call, form_.words);
  }

  // LAPACK has integers to convert after each call.
  void allow_repeats(ThreadState& thread, Slot& slot, const Frame& frame) const {
    const Level level = form_.routine->operation->level;
    if (level == Level::lapack || (slot.plan == &host_plan && !is_leaf(slot, abi, level))) return;
    slot.repeat.tag = repeat_tag() | (frame.in_context({}).tag & ~tag::forking);
    for_each_discrete(slot.repeat, [](int32_t& kept, int64_t value) { kept = static_cast<int32_t>(value); });
    thread.recent_slot(site_) = &slot;
  }

  [[gnu::noinline]] bool dispatch_slowly(const Request& request, Call& call, size_t words) const {
    expect_value(call);
    const bool planned = serve(request, [&](void* host) { call_with(host, passed_, words); });
    if (planned) return_planned_value(call);
    return planned;
  }

  void forward_hidden_dot() const {
    Call call{.routine = form_.routine, .n = integer_at(passed_.word(1), wide)};
    const Shape shape = shape_of(call);
    dispatch_slowly({symbol(), key_for_family(key_of(call, false, symbol(), site_), naming_, shape), shape},
                    call, form_.words + 1);
  }

  static constexpr size_t pivots_of_getrs =
      std::ranges::find(op::getrs.args, Arg::pivots) - op::getrs.args.begin();

  // Null without memory.
  static void* narrowed(const void* pivots, int64_t count) {
    const int saved_errno = errno;
    auto* copy = static_cast<int32_t*>(std::malloc((count + 1) * sizeof(int32_t)));
    errno = saved_errno;
    for (int64_t i = 0; copy != nullptr && i < count; ++i)
      copy[i] = static_cast<const int32_t*>(pivots)[2 * i];
    return copy;
  }

  void widen_results(const Call& call) const {
    const Operation& operation = call.operation();
    if (operation.returns == Returns::index)
      passed_.integer_value = static_cast<int32_t>(passed_.integer_value);
    if (call.lapack == nullptr) return;
    widen(call.lapack->info);
    if (integer_at(call.lapack->info, true) < 0) return;
    if (call.is(op::getrf) || call.is(op::gesv))
      widen(call.lapack->pivots, std::min(op::rows_of_a(call), call.n));
    if (operation.args.has(Arg::iwork)) widen(call.lapack->iwork.data);
  }

  [[noreturn]] void give_up(const char* reason) const {
    log(LogLevel::error, "no library has %s, and none can stand in for it: %s", symbol().name().data(),
        reason);
    _exit(127);
  }

  Passed& passed_;
  const Form& form_;
  size_t id_;
  Naming naming_;
  const void* site_;
};

}  // namespace

void* adapt(Passed& passed, size_t id, Naming naming) {
  const void* site = passed.site;
  if (naming == Naming::plain) [[unlikely]] {
    site = passed.word(forms[id].words);
    naming = Naming::plain_wide;
  }
  if (static_cast<Abi>(id % 2) == Abi::cblas) {
    return is_wide(naming) ? Adaptor<Abi::cblas, true>(passed, id, naming, site).enter()
                           : Adaptor<Abi::cblas, false>(passed, id, naming, site).enter();
  }
  return is_wide(naming) ? Adaptor<Abi::fortran, true>(passed, id, naming, site).enter()
                         : Adaptor<Abi::fortran, false>(passed, id, naming, site).enter();
}

void set_narrow_entry(size_t id, void* entry) { narrow_entries[id] = entry; }

}  // namespace shunt
