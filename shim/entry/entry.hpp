// The entry points of the routine table. For sources that are built without exceptions, so that those of an
// error handler pass through with no code of ours involved.
#pragma once

#include <cstring>

#include "policy/choose/shape_class.hpp"
#include "shim/dispatch/request.hpp"
#include "shim/entry/arguments.hpp"

namespace shunt {

// Without a report, shapes of one class share a slot: a factorisation's inner calls never repeat a size.
// A small gemm's memo is for its exact shape.
[[gnu::always_inline]] inline SlotKey key_of(const Call& call, bool plannable, const Symbol& symbol,
                                             const void* site) {
  SlotKey key{site, packed_flags(call) | uint64_t{symbol.id} << 32 | (plannable ? 0 : tag::host_only) |
                        (is_strided(call) ? tag::strided : 0)};
  if (switches.reporting || (call.is(op::gemm) && (call.m | call.n | call.k) < longest_memo_side)) {
    key.m_and_n = pack_sizes(call.m, call.n);
    key.k_and_ku = pack_sizes(call.k, call.ku);
  } else {
    key.m_and_n = pack_sizes(size_class(call.m), size_class(call.n));
    key.k_and_ku = pack_sizes(size_class(call.k), call.is(op::gemm) ? 1 : size_class(call.ku));
  }
  return key;
}

template <size_t R, Abi abi, class = std::make_index_sequence<Parameters<R, abi>::count>,
          class = std::make_index_sequence<abi == Abi::fortran ? routines[R].operation->args.flags() : 0>>
struct Entry;

// `I` counts the parameters, and `F` the hidden string lengths, which C callers leave out.
template <size_t R, Abi abi, size_t... I, size_t... F>
struct Entry<R, abi, std::index_sequence<I...>, std::index_sequence<F...>> {
  using Form = Parameters<R, abi>;
  template <size_t J>
  using Type = typename Form::template Type<J>;
  using Value = std::conditional_t<Form::symbol.sub, void, Result<R>>;
  // What a plan's result needs room for.
  using Stored = std::conditional_t<std::is_void_v<Value>, char, Value>;

  static Value enter(Type<I>... values) { return dispatch(__builtin_return_address(0), values...); }

  [[gnu::always_inline, gnu::flatten]] static Value dispatch(const void* site, Type<I>... values) {
    ThreadState* thread = this_thread;
    const Arguments<R, abi> seen(std::index_sequence<I...>{}, values...);
    if (thread != nullptr && seen.bad.position == 0) [[likely]] {
      const SlotKey key = key_of(seen.call, seen.is_plannable(), Form::symbol, site);
      const Frame frame(*thread, site, Form::symbol.inside);
      if (Slot* slot = thread->find(frame.in_context(key)); slot != nullptr && slot->is_quick()) [[likely]] {
        const Plan* plan = slot->plan;
        if (plan == &host_plan) {
          slot->count();
          return forward(slot->host_function, values...);
        }
        // Read again, so that a forwarded call never has to store a `Call`.
        Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
        Stored result;
        expect_result(arguments.call, result);
        if (plan->run(*plan, arguments.call, slot->memo)) [[likely]] {
          slot->count();
          return planned_value(result);
        }
      }
    }
    return dispatch_slowly(values..., site);
  }

 private:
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

  [[gnu::noinline, gnu::cold]] static Value dispatch_slowly(Type<I>... values, const void* site) {
    Arguments<R, abi> arguments(std::index_sequence<I...>{}, values...);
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

// The entry point of that name among those of `abi`. `address.operator()<R>()` gives routine R's.
template <Abi abi, class Address>
void* find_entry(const char* name, Address address) {
  const auto entries = [&]<size_t... R>(std::index_sequence<R...>) {
    return std::array<void*, routine_count>{address.template operator()<R>()...};
  }
  (std::make_index_sequence<routine_count>{});
  for (const Routine& routine : routines) {
    // The test of the plain name is only there to be quick.
    if (std::strstr(name, routine.name.data()) == nullptr) continue;
    if (std::strcmp(symbol_of(routine, abi).name().data(), name) == 0) return entries[routine.index];
  }
  return nullptr;
}

}  // namespace shunt
