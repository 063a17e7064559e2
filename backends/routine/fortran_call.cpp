#include "backends/routine/fortran_call.hpp"

#include <utility>

#include "backends/routine/fields.hpp"

namespace shunt {
namespace {

template <size_t, class T>
using Repeat = T;

template <Arg arg>
[[gnu::always_inline]] inline const void* address_of(const Call& call, int64_t& copy) {
  if constexpr (is_flag(arg)) {
    return &flag_field(call, arg);
  } else if constexpr (is_integer(arg)) {
    copy = integer_field(call, arg);
    return &copy;
  } else if constexpr (is_scalar(arg)) {
    return scalar_field(call, arg);
  } else {
    return array_field(call, arg);
  }
}

// Each flag `F` has a hidden string length of 1. A library with 32-bit integers reads the first half of each.
template <size_t R, size_t... I, size_t... F>
void call_routine(void* function, const Call& call, std::index_sequence<I...>, std::index_sequence<F...>) {
  using Value = std::conditional_t<routines[R].operation->returns == Returns::index, int32_t, Result<R>>;
  const auto typed = reinterpret_cast<Value (*)(Repeat<I, const void*>..., Repeat<F, size_t>...)>(function);
  int64_t integers[sizeof...(I)];
  const auto invoke = [&] {
    return typed(address_of<routines[R].operation->args[I]>(call, integers[I])..., Repeat<F, size_t>{1}...);
  };
  if constexpr (std::is_void_v<Value>) {
    invoke();
  } else {
    *static_cast<Result<R>*>(call.result) = invoke();
  }
}

template <size_t R>
void call_routine(void* function, const Call& call) {
  constexpr const Signature& args = routines[R].operation->args;
  call_routine<R>(function, call, std::make_index_sequence<args.size()>{},
                  std::make_index_sequence<args.flags()>{});
}

constexpr auto callers = []<size_t... R>(std::index_sequence<R...>) {
  return std::array<void (*)(void*, const Call&), routine_count>{&call_routine<R>...};
}
(std::make_index_sequence<routine_count>{});

}  // namespace

void call_fortran(void* function, const Call& call) { callers[call.routine->index](function, call); }

}  // namespace shunt
