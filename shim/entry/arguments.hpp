// From the arguments of a routine of the table, in either ABI, to its canonical `Call`.
#pragma once

#include <type_traits>

#include "backends/routine/check.hpp"
#include "shim/host/handlers.hpp"

namespace shunt {

constexpr char upper_case(char letter) { return static_cast<char>(letter & ~0x20); }

// '?' for a value that is not of the argument's enumeration. OpenBLAS adds 114, for a conjugate in place.
[[gnu::always_inline]] constexpr char cblas_letter(Arg arg, int32_t value) {
  const auto pick = [value](uint32_t first, std::string_view letters) {
    return value - first < letters.size() ? letters[value - first] : '?';
  };
  switch (arg) {
    case Arg::side: return pick(141, "LR");
    case Arg::uplo: return pick(121, "UL");
    case Arg::diag: return pick(131, "NU");
    default: return pick(111, "NTCR");
  }
}

inline constexpr int32_t cblas_row_major = 101, cblas_column_major = 102;

constexpr bool has_layout(const Routine& routine, Abi abi) {
  return abi == Abi::cblas && routine.operation->level != Level::blas1;
}

// Whether an argument comes in a floating-point register.
constexpr bool is_real_value(const Routine& routine, Abi abi, Arg arg) {
  return abi == Abi::cblas && is_scalar(arg) && (arg >= Arg::real_alpha || !is_complex(routine.precision));
}

// The parameters of routine `R` in one ABI.
template <size_t R, Abi abi>
struct Parameters {
  static constexpr const Routine& routine = routines[R];
  static constexpr const Operation& operation = *routine.operation;
  static constexpr Symbol symbol = symbol_of(routine, abi);
  static constexpr size_t first = has_layout(routine, abi) ? 1 : 0;
  static constexpr size_t count = first + operation.args.size() + (symbol.sub ? 1 : 0);

  static constexpr Arg role(size_t i) {
    return i < first ? Arg::job : i - first < operation.args.size() ? operation.args[i - first] : Arg::result;
  }

  static constexpr bool is_real_value(Arg arg) { return shunt::is_real_value(routine, abi, arg); }

  // Whether parameter `i` is an option or an integer, and how many such stand before it.
  static constexpr bool is_discrete(size_t i) { return role(i) <= Arg::liwork; }
  static constexpr size_t discrete_before(size_t i) {
    return i == 0 ? 0 : discrete_before(i - 1) + (is_discrete(i - 1) ? 1 : 0);
  }

  static constexpr size_t words_before(size_t i) {
    return i == 0 ? 0 : words_before(i - 1) + (is_real_value(role(i - 1)) ? 0 : 1);
  }

  // An integer keeps its whole register, for a host whose integers are 64-bit.
  template <size_t I>
  using Type = std::conditional_t<is_real_value(role(I)), Real<routine.precision>,
                                  std::conditional_t<abi == Abi::cblas && is_discrete(I), int64_t, void*>>;

  template <size_t I>
  [[gnu::always_inline]] static int32_t discrete_value(Type<I> value) {
    if constexpr (abi == Abi::cblas) {
      return static_cast<int32_t>(value);
    } else {
      return *static_cast<const std::conditional_t<is_flag(role(I)), uint8_t, int32_t>*>(value);
    }
  }
};

// Integers are read as 32 bits. A call with wider ones finds no slot, and the slow path hands it on.
template <size_t R, Abi abi>
struct Arguments {
  using Form = Parameters<R, abi>;

  template <size_t... I>
  [[gnu::always_inline]] explicit Arguments(std::index_sequence<I...>,
                                            typename Form::template Type<I>... values) {
    call.routine = &Form::routine;
    if constexpr (Form::operation.level == Level::lapack) call.lapack = &lapack;
    (take<I>(values), ...);
    if constexpr (Form::first > 0) {
      // Flags are checked where the caller put them.
      if (bad.row_major && (is_good_flag(Form::role(I + 1)) && ...)) Form::operation.from_row_major(call);
    }
  }
  Arguments(const Arguments&) = delete;

  [[gnu::always_inline]] void check() {
    if (bad.position == 0) bad.position = first_bad_argument<R>(call);
  }

  // Whether a plan may take the call, once it is checked.
  [[gnu::always_inline]] bool is_plannable() const {
    return bad.position == 0 && !call.conjugated && call.n >= 0 && is_ordinary(call);
  }

  Call call;
  BadArgument bad;

 private:
  [[gnu::always_inline]] bool is_good_flag(Arg arg) const {
    return !is_flag(arg) || is_valid_flag(Form::routine, arg, flag_field(call, arg));
  }

  template <size_t I, class Value>
  [[gnu::always_inline]] void take(Value value) {
    constexpr Arg arg = Form::role(I);
    if constexpr (I < Form::first) {
      bad.row_major = static_cast<int32_t>(value) == cblas_row_major;
      if (!bad.row_major && static_cast<int32_t>(value) != cblas_column_major)
        bad.position = BadArgument::layout;
    } else if constexpr (is_flag(arg)) {
      const int32_t option = Form::template discrete_value<I>(value);
      flag_field(call, arg) =
          abi == Abi::cblas ? cblas_letter(arg, option) : upper_case(static_cast<char>(option));
    } else if constexpr (is_integer(arg)) {
      integer_field(call, arg) = Form::template discrete_value<I>(value);
    } else if constexpr (Form::is_real_value(arg)) {
      scalar_field(call, arg) = &((arg == Arg::alpha || arg == Arg::real_alpha ? alpha : beta) = value);
    } else if constexpr (is_scalar(arg)) {
      scalar_field(call, arg) = value;
    } else {
      array_field(call, arg) = value;
    }
  }

  Real<Form::routine.precision> alpha, beta;
  std::conditional_t<Form::operation.level == Level::lapack, LapackArguments, char> lapack;
};

// Whether libraries differ on a refused argument, so that the host should judge it. LAPACK's are its own too.
inline bool is_left_to_host(const Call& call, BadArgument bad) {
  const Operation& operation = call.operation();
  if (bad.position <= 0 || operation.level == Level::lapack) return bad.position > 0;
  const Arg arg = operation.args[bad.position - 1];
  if (arg == Arg::trans_a || arg == Arg::trans_b) {
    const char letter = flag_field(call, arg);
    return letter == 'R' || (bad.row_major && letter == operation.banned_transpose);
  }
  const bool is_ld = arg >= Arg::lda && arg <= Arg::ldc;
  return is_ld && integer_field(call, arg) == 0 && stored_rows(operation.extents(call), arg) == 0;
}

}  // namespace shunt
