#include "shim/entry/form.hpp"

namespace shunt {
namespace {

// An operation's check serves all its precisions.
constexpr size_t first_routine_of(const Operation* operation) {
  return std::ranges::find(routines, operation, &Routine::operation)->index;
}

constexpr auto checks = []<size_t... I>(std::index_sequence<I...>) {
  return std::array<int (*)(const Call&), operations.size()>{
      &first_bad_argument<first_routine_of(operations[I])>...};
}
(std::make_index_sequence<operations.size()>{});

uint8_t offset_of(Arg arg) {
  static_assert(sizeof(Decoded) <= 256);
  Decoded decoded;
  Call& call = decoded.call;
  call.lapack = &decoded.lapack;
  const void* field = is_flag(arg)      ? static_cast<void*>(&flag_field(call, arg))
                      : is_integer(arg) ? static_cast<void*>(&integer_field(call, arg))
                      : is_scalar(arg)  ? static_cast<void*>(&scalar_field(call, arg))
                                        : static_cast<void*>(&array_field(call, arg));
  return static_cast<const char*>(field) - reinterpret_cast<const char*>(&decoded);
}

Form form_of(const Routine& routine, Abi abi) {
  const Operation& operation = *routine.operation;
  Form form{};
  form.routine = &routine;
  form.first_bad_argument = checks[std::ranges::find(operations, &operation) - operations.begin()];
  form.has_layout = has_layout(routine, abi);
  const auto kind_of = [&](Arg arg) {
    return is_flag(arg) ? 0 : is_integer(arg) ? 1 : is_real_value(routine, abi, arg) ? 3 : 2;
  };
  const std::array ends{&form.flags_end, &form.integers_end, &form.pointers_end, &form.reals_end};
  uint8_t count = 0;
  size_t words = 0;
  for (int kind = 0; kind < std::ssize(ends); ++kind) {
    size_t reals = 0;
    words = form.has_layout ? 1 : 0;
    const auto take = [&](Arg arg) {
      const size_t place =
          kind_of(arg) == 3 ? Passed::place_of_real(reals++) : Passed::place_of_word(words++);
      if (kind_of(arg) == kind) form.moves[count++] = {static_cast<uint8_t>(place), offset_of(arg)};
    };
    for (const Arg arg : operation.args) take(arg);
    if (symbol_of(routine, abi).sub) take(Arg::result);
    *ends[kind] = count;
  }
  form.words = words + (abi == Abi::fortran ? operation.args.flags() : 0);
  return form;
}

std::array<Form, first_forwarded_id> all_forms() noexcept {
  std::array<Form, first_forwarded_id> all{};
  for (const Routine& routine : routines) {
    for (const Abi abi : {Abi::fortran, Abi::cblas}) {
      if (has_entry(routine, abi)) all[symbol_of(routine, abi).id] = form_of(routine, abi);
    }
  }
  return all;
}

}  // namespace

const std::array<Form, first_forwarded_id> forms = all_forms();

}  // namespace shunt
