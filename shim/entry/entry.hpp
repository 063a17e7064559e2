// The entry points of the routine table. For sources that are built without exceptions, so that those of an
// error handler pass through with no code of ours involved.
#pragma once

#include <cstring>

#include "backends/shortcut.hpp"
#include "policy/shape/shape_class.hpp"
#include "shim/arch/registers.hpp"
#include "shim/dispatch/request.hpp"
#include "shim/entry/arguments.hpp"
#include "shim/entry/numbered.hpp"
#include "shim/entry/widths.hpp"

namespace shunt {

// A factorisation's inner calls never repeat a size, so shapes of one class share a slot where they may: that
// is, unless a report or a small product's memo needs the exact one.
[[gnu::always_inline]] inline bool needs_exact_sizes(const Call& call) {
  if ((call.is(op::gemm) || call.is(op::syrk)) && (call.m | call.n | call.k) < longest_memo_side) return true;
  return switches.reporting &&
         (call.operation().level > Level::blas2 || !switches.merging.load(std::memory_order_relaxed) ||
          this_thread == nullptr || (this_thread->context & tag::nested) == 0);
}

[[gnu::always_inline]] inline SlotKey key_of(const Call& call, bool plannable, const Symbol& symbol,
                                             const void* site) {
  SlotKey key{site, packed_flags(call) | uint64_t{symbol.id} << 32 | (plannable ? 0 : tag::host_only) |
                        (is_strided(call) ? tag::strided : 0)};
  if (needs_exact_sizes(call)) {
    key.m_and_n = pack_sizes(call.m, call.n);
    key.k_and_ku = pack_sizes(call.k, call.ku);
  } else {
    key.m_and_n = pack_sizes(size_class(call.m), size_class(call.n));
    key.k_and_ku = pack_sizes(size_class(call.k), size_class(call.ku));
    key.tag |= tag::merged;
  }
  return key;
}

// Runs a valid call by the plan of the slot that has counted it, or takes that count back.
[[gnu::always_inline]] inline bool run_counted(ThreadState& thread, Slot& slot, const Call& call) {
  const bool ordinary = is_ordinary(call);
  thread.in_plan.store(true, std::memory_order_relaxed);
  std::atomic_signal_fence(std::memory_order_seq_cst);
  const bool forking = (switches.tag.load(std::memory_order_relaxed) & tag::forking) != 0;
  const bool done = ordinary && !forking && slot.plan->run(*slot.plan, call, slot.memo);
  thread.in_plan.store(false, std::memory_order_release);
  if (!done) [[unlikely]]
    slot.count(-1);
  return done;
}

// The arguments that are not floating-point values.
struct Words {
  std::array<void*, argument_registers> in_registers;
  void* const* on_stack;

  [[gnu::always_inline]] void* operator[](size_t i) const {
    return i < in_registers.size() ? in_registers[i] : on_stack[i - in_registers.size()];
  }
};

template <size_t>
using Word = void*;

template <size_t R, Abi abi, class = std::make_index_sequence<Parameters<R, abi>::count>,
          class = std::make_index_sequence<abi == Abi::fortran ? routines[R].operation->args.flags() : 0>,
          class = std::make_index_sequence<argument_registers>>
struct Entry;

// `I` counts the parameters, `F` the hidden string lengths, which C callers leave out, and `W` the registers.
template <size_t R, Abi abi, size_t... I, size_t... F, size_t... W>
struct Entry<R, abi, std::index_sequence<I...>, std::index_sequence<F...>, std::index_sequence<W...>> {
  using Form = Parameters<R, abi>;
  template <size_t J>
  using Type = typename Form::template Type<J>;
  using Value = std::conditional_t<Form::symbol.sub, void, Result<R>>;
  // What a plan's result needs room for.
  using Stored = std::conditional_t<std::is_void_v<Value>, char, Value>;

  [[gnu::noipa, gnu::flatten]] static Value search_from_caller(Type<I>... values) {
    return search(__builtin_return_address(0), values...);
  }

  // Stands for a function of `Type<I>...`. It names only the registers, since GCC would copy the arguments on
  // the stack out and back. Its way out is a tail call, so the next function finds all as the program left
  // it. It reads no argument but its sizes, unless `search` has served this site.
  template <auto otherwise = search_from_caller>
  static void enter(Word<W>... registers, double x, double y) {
    const Words words{{registers...}, static_cast<void* const*>(__builtin_dwarf_cfa())};
    const Slot* slot = repeated_slot(__builtin_return_address(0), words);
    void* next = slot != nullptr ? slot->repeat.next : reinterpret_cast<void*>(otherwise);
    reinterpret_cast<void (*)(Word<W>..., double, double)>(next)(registers..., x, y);
  }

  template <auto otherwise = search_from_caller>
  static EntryPoints points() {
    return {reinterpret_cast<void*>(enter<otherwise>), reinterpret_cast<void*>(search_from_caller)};
  }

  // Finds the slot by the call's shape.
  [[gnu::always_inline, gnu::flatten]] static Value search(const void* site, Type<I>... values) {
    ThreadState* thread = this_thread;
    const Naming naming = thread != nullptr ? std::exchange(thread->naming, Naming::plain) : Naming::plain;
    Arguments<R, abi> seen(std::index_sequence<I...>{}, values...);
    seen.check();
    Slot* slot = nullptr;
    if (thread != nullptr && seen.bad.position == 0) [[likely]] {
      const bool plannable = seen.is_plannable();
      // Before the frame, inside which the call would count as nested.
      const SlotKey key = key_for_family(key_of(seen.call, plannable, Form::symbol, site), naming);
      const Frame frame(*thread, site, Form::symbol.inside, Form::symbol.routine);
      slot = thread->find(frame.in_context(key));
      if (slot != nullptr && !slot->is_quick()) slot = nullptr;
      if (slot != nullptr) [[likely]] {
        slot->count();
        if (plannable || (has_length && seen.call.n > 0))
          allow_repeats(*thread, *slot, frame, naming, seen.call, plannable, values...);
        if (slot->plan == &host_plan) return forward(slot->host_function, values...);
      }
    }
    if (slot == nullptr) return dispatch_slowly(values..., site, naming);
    thread->repeating = slot;
    return has_short_way(*slot) ? run_contiguous(values...) : run_again(values...);
  }

 private:
  // Loops over a triangle never repeat a size. So levels 1 and 2 repeat within the ranges that share the
  // slot, and a site keeps a slot for each short size. A range starts at the size's own place in the
  // `Repeat`.
  static constexpr size_t first_span = 8;
  static constexpr bool has_ranges =
      Form::operation.level <= Level::blas2 && Form::discrete_before(Form::count) <= first_span;
  static constexpr bool has_length = Form::operation.level == Level::blas1 && Form::role(0) == Arg::n;

  static constexpr bool is_ranged(size_t j) {
    return has_ranges && (Form::role(j) == Arg::m || Form::role(j) == Arg::n);
  }
  static constexpr size_t span_of(size_t j) { return first_span + (Form::role(j) == Arg::m ? 1 : 0); }

  template <size_t J>
  [[gnu::always_inline]] static Type<J> value_in(const Words& words) {
    constexpr size_t word = Form::words_before(J);
    if constexpr (Form::is_discrete(J)) return reinterpret_cast<Type<J>>(words[word]);
    return {};
  }

  // Their sum over the parameters picks one of the site's slots.
  template <size_t J>
  [[gnu::always_inline]] static uint32_t variant_by(Type<J> value) {
    constexpr uint32_t longest = has_length ? 48 : 13, weight = Form::role(J) == Arg::m ? longest + 1 : 1;
    if constexpr (is_ranged(J))
      return weight * std::min<uint32_t>(Form::template discrete_value<J>(value), longest);
    return 0;
  }

  template <size_t J>
  [[gnu::always_inline]] static bool repeats(const Repeat& repeat, Type<J> value) {
    if constexpr (Form::is_discrete(J)) {
      const uint32_t given = Form::template discrete_value<J>(value),
                     kept = std::get<Form::discrete_before(J)>(repeat.integers);
      return is_ranged(J) ? given - kept <= static_cast<uint32_t>(repeat.integers[span_of(J)])
                          : given == kept;
    }
    return true;
  }

  // A range ends at the leading dimension, past which a call would be a bad one.
  template <size_t J>
  [[gnu::always_inline]] static void remember(Repeat& repeat, Type<J> value, bool by_class, int64_t ld) {
    if constexpr (Form::is_discrete(J)) {
      int32_t& kept = std::get<Form::discrete_before(J)>(repeat.integers);
      const int64_t given = kept = Form::template discrete_value<J>(value);
      if constexpr (is_ranged(J)) {
        const int sizes = by_class ? size_class(given) : 0;
        if (sizes > 0) kept = static_cast<int32_t>(largest_in_class(sizes - 1) + 1);
        const int64_t most = sizes > 0 ? std::min(largest_in_class(sizes), std::max(given, ld)) : given;
        repeat.integers[span_of(J)] = static_cast<int32_t>(most - kept);
      }
    }
  }

  // Counts the call if it repeats the last one from its site.
  [[gnu::always_inline]] static Slot* repeated_slot(const void* site, const Words& words) {
    ThreadState* thread = this_thread;
    if (thread == nullptr) return nullptr;
    Slot* slot = thread->recent_slot(site, (variant_by<I>(value_in<I>(words)) + ...));
    const uint64_t context = thread->context | switches.tag.load(std::memory_order_relaxed);
    if (slot->key.site != site ||
        slot->repeat.tag != (repeat_tag(Form::symbol.id, Naming::plain) | context) ||
        !(repeats<I>(slot->repeat, value_in<I>(words)) && ...) || !slot->is_quick()) {
      return nullptr;
    }
    slot->count();
    return thread->repeating = slot;
  }

  // A repeat jumps to the host without a frame, so only to one that makes no calls of its own.
  [[gnu::always_inline]] static void allow_repeats(ThreadState& thread, Slot& slot, const Frame& frame,
                                                   Naming naming, const Call& call, bool plannable,
                                                   Type<I>... values) {
    const bool planned = slot.plan != &host_plan;
    const bool is_leaf = abi == Abi::fortran ? Form::operation.level != Level::lapack
                                             : slot.host != nullptr && slot.host->vendor == Vendor::openblas;
    if (!planned && !is_leaf) return;
    slot.repeat.tag = repeat_tag(Form::symbol.id, naming) | (frame.in_context({}).tag & ~tag::forking);
    slot.repeat.next = planned ? reinterpret_cast<void*>(has_short_way(slot) ? run_contiguous : run_again)
                               : slot.host_function;
    if constexpr (has_length) {
      if (!plannable) slot.repeat.next = reinterpret_cast<void*>(keep_with_host);
    }
    // The adaptor knows neither ranges nor variants.
    const bool is_plain = naming == Naming::plain, by_class = is_plain && (slot.key.tag & tag::merged) != 0;
    const int64_t ld = Form::operation.args.has(Arg::lda) ? integer_field(call, Arg::lda) : INT32_MAX;
    (remember<I>(slot.repeat, values, by_class, ld), ...);
    thread.recent_slot(slot.key.site, is_plain ? (variant_by<I>(values) + ...) : 0) = &slot;
  }

  // For a repeat whose data turn out to belong in another slot.
  [[gnu::noipa, gnu::flatten]] static Value search_again(Type<I>... values) {
    ThreadState& thread = *this_thread;
    thread.repeating->count(-1);
    thread.naming = naming_of(thread.repeating->repeat);
    return search(thread.repeating->key.site, values...);
  }

  [[gnu::noipa, gnu::flatten]] static Value keep_with_host(Type<I>... values) {
    if (is_ordinary(Arguments<R, abi>(std::index_sequence<I...>{}, values...).call))
      return search_again(values...);
    return forward(this_thread->repeating->host_function, values...);
  }

  // Runs a valid call that has been counted by the plan of the thread's `repeating` slot.
  [[gnu::noipa, gnu::flatten]] static Value run_again(Type<I>... values) {
    ThreadState& thread = *this_thread;
    Slot& slot = *thread.repeating;
    Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
    Stored result;
    expect_result(arguments.call, result);
    if (!run_counted(thread, slot, arguments.call)) [[unlikely]]
      return dispatch_slowly(values..., slot.key.site, naming_of(slot.repeat));
    if constexpr (&Form::operation == &op::gemm && !is_complex(Form::routine.precision)) {
      slot.repeat.shortcut = slot.memo.shortcut;
      constexpr Precision precision = Form::routine.precision;
      slot.repeat.next = reinterpret_cast<void*>(slot.memo.shortcut == nullptr               ? run_again
                                                 : slot.memo.shortcut->by_address != nullptr ? run_by_address
                                                 : is_scaled(arguments.call, precision)      ? run_scaled
                                                 : is_one(arguments.call.beta, precision)    ? run_bare<true>
                                                                                          : run_bare<false>);
    }
    return planned_value(result);
  }

  // Skipping the `Call` and the plan saves 5 ns, which is a third of a tiny product.
  template <bool accumulates>
  [[gnu::noipa, gnu::flatten]] static Value run_bare(Type<I>... values) {
    constexpr Precision precision = Form::routine.precision;
    const Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
    const Call& call = arguments.call;
    if (is_one(call.alpha, precision) &&
        (accumulates ? is_one(call.beta, precision) : is_zero(call.beta, precision))) [[likely]]
      return this_thread->repeating->repeat.shortcut->bare(call.a.data, call.b.data, call.c.data);
    return run_again(values...);
  }

  [[gnu::noipa, gnu::flatten]] static Value run_scaled(Type<I>... values) {
    constexpr Precision precision = Form::routine.precision;
    const Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
    const Call& call = arguments.call;
    if (!is_ordinary(call) || !is_scaled(call, precision)) [[unlikely]]
      return run_again(values...);
    take_scaled<precision>(*this_thread->repeating->repeat.shortcut, call);
  }

  [[gnu::noipa, gnu::flatten]] static Value run_by_address(Type<I>... values) {
    const Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
    const Call& call = arguments.call;
    const auto take = this_thread->repeating->repeat.shortcut->by_address;
    if (!is_ordinary(call) || !take(call.a.data, call.b.data, call.c.data, call.alpha, call.beta))
        [[unlikely]]
      return run_again(values...);
  }

  [[gnu::always_inline]] static bool has_short_way(const Slot& slot) {
    return Form::operation.level == Level::blas1 && slot.plan->contiguous != nullptr;
  }

  // The same with no `Call` in memory. Such a kernel holds nothing that a fork could tear.
  [[gnu::noipa, gnu::flatten]] static Value run_contiguous(Type<I>... values) {
    if constexpr (Form::operation.level == Level::blas1) {
      const Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
      const Call& call = arguments.call;
      if (is_ordinary(call)) [[likely]] {
        using Kernel = Result<R> (*)(int64_t, const void*, void*, void*);
        const auto kernel = reinterpret_cast<Kernel>(this_thread->repeating->plan->contiguous);
        if constexpr (Form::symbol.sub) {
          const Result<R> value = kernel(call.n, call.alpha, call.x().data, call.y().data);
          return static_cast<void>(std::memcpy(call.result, &value, sizeof value));
        } else {
          return kernel(call.n, call.alpha, call.x().data, call.y().data);
        }
      }
      return search_again(values...);
    }
    return run_again(values...);
  }

  [[gnu::always_inline]] static Value forward(void* function, Type<I>... values) {
    return reinterpret_cast<Value (*)(Type<I>..., decltype(F)...)>(function)(values..., (F * 0 + 1)...);
  }

  [[gnu::always_inline]] static void expect_result(Call& call, Stored& result) {
    if constexpr (!std::is_void_v<Value>) call.result = &result;
  }

  [[gnu::always_inline]] static Value planned_value(const Stored& result) {
    if constexpr (abi == Abi::cblas && Form::operation.returns == Returns::index) {
      return std::max<int64_t>(result - 1, 0);
    } else {
      return static_cast<Value>(result);
    }
  }

  [[gnu::noinline, gnu::cold]] static Value dispatch_slowly(Type<I>... values, const void* site,
                                                            Naming naming) {
    if (naming == Naming::plain && convention_at(site, Form::symbol).is_wide) naming = Naming::plain_wide;
    if (naming != Naming::plain) {
      using Described = Value (*)(Type<I>..., decltype(F)..., const void*, uintptr_t);
      return reinterpret_cast<Described>(numbered_entry(Form::symbol.id, Naming::plain))(
          values..., (F * 0 + 1)..., site, static_cast<uintptr_t>(naming));
    }
    Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
    arguments.check();
    Stored result{};
    expect_result(arguments.call, result);
    const auto to_host = [&](void* function) {
      if constexpr (std::is_void_v<Value>) {
        forward(function, values...);
      } else {
        result = forward(function, values...);
      }
    };
    const bool plannable = arguments.is_plannable();
    const Call& call = arguments.call;
    const bool refuses = arguments.bad.position != 0 && !is_left_to_host(call, arguments.bad);
    const Request request{Form::symbol, key_of(call, plannable, Form::symbol, site), shape_of(call),
                          plannable ? &call : nullptr, refuses ? arguments.bad : BadArgument{}};
    return serve(request, to_host) ? planned_value(result) : static_cast<Value>(result);
  }
};

// `address.operator()<R>()` gives the entry points of routine R.
template <class Address>
EntryPoints find_entry(const Routine& routine, Address address) {
  const auto entries = [&]<size_t... R>(std::index_sequence<R...>) {
    return std::array<EntryPoints, routine_count>{address.template operator()<R>()...};
  }
  (std::make_index_sequence<routine_count>{});
  return entries[routine.index];
}

}  // namespace shunt
