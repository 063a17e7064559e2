// The reference's argument checks, and the further conditions under which all libraries agree.
#pragma once

#include <algorithm>
#include <cstdlib>
#include <utility>

#include "backends/routine/scalars.hpp"

namespace shunt {

// The least workspace that LAPACK documents.
constexpr int64_t least_workspace(const Call& call, Arg arg) {
  const int64_t n = call.n;
  if (call.is(op::geqrf)) return std::max<int64_t>(n, 1);
  if (n <= 1) return 1;
  const bool vectors = call.job == 'V';
  if (arg == Arg::liwork) return vectors ? 3 + 5 * n : 1;
  if (arg == Arg::lrwork) return vectors ? 1 + 5 * n + 2 * n * n : n;
  if (call.is(op::heevd)) return vectors ? 2 * n + n * n : n + 1;
  return vectors ? 1 + 6 * n + 2 * n * n : 2 * n + 1;
}

[[gnu::always_inline]] constexpr bool is_valid_flag(const Routine& routine, Arg arg, char letter) {
  switch (arg) {
    case Arg::side: return letter == 'L' || letter == 'R';
    case Arg::uplo: return letter == 'U' || letter == 'L';
    case Arg::diag: return letter == 'U' || letter == 'N';
    case Arg::job: return letter == 'V' || letter == 'N';
    default:
      return (letter == 'N' || letter == 'T' || letter == 'C') &&
             !(is_complex(routine.precision) && letter == routine.operation->banned_transpose);
  }
}

// The rows of the matrix whose leading dimension `arg` is.
constexpr int64_t stored_rows(const Extents& extents, Arg arg) {
  return (arg == Arg::lda ? extents.a : arg == Arg::ldb ? extents.b : extents.c).rows;
}

template <Arg arg>
[[gnu::always_inline]] constexpr bool is_valid(const Call& call, const Extents& extents) {
  if constexpr (is_flag(arg)) {
    return is_valid_flag(*call.routine, arg, flag_field(call, arg));
  } else if constexpr (is_integer(arg)) {
    const int64_t value = integer_field(call, arg);
    if constexpr (is_size(arg)) return value >= 0;
    if constexpr (arg == Arg::incx || arg == Arg::incy) return value != 0;
    if constexpr (arg <= Arg::ldc) return value >= stored_rows(extents, arg) && value >= 1;
    return value >= least_workspace(call, arg);
  }
  return true;
}

// The position, from 1, of the first argument that the reference refuses, or 0. Level 1 refuses nothing.
// A workspace query counts as refused, which leaves it to the host.
template <size_t R>
[[gnu::always_inline]] constexpr int first_bad_argument(const Call& call) {
  constexpr const Operation& operation = *routines[R].operation;
  if constexpr (operation.level == Level::blas1) {
    return 0;
  } else {
    const Extents extents = operation.extents(call);
    return [&]<size_t... I>(std::index_sequence<I...>) __attribute__((always_inline)) {
      int position = 0;
      (void)((is_valid<routines[R].operation->args[I]>(call, extents) || (position = I + 1, false)) && ...);
      return position;
    }
    (std::make_index_sequence<operation.args.size()>{});
  }
}

constexpr Precision real_precision(Precision p) { return is_single(p) ? Precision::s : Precision::d; }

inline bool vectors_overlap(const Call& call) {
  const auto reaches = [&](const Operand& from, const Operand& to) {
    const auto distance = reinterpret_cast<uintptr_t>(to.data) - reinterpret_cast<uintptr_t>(from.data);
    return distance <
           static_cast<uintptr_t>(((call.n - 1) * std::abs(from.ld) + 1) * element_bytes(call.precision()));
  };
  return reaches(call.x(), call.y()) || reaches(call.y(), call.x());
}

// Whether a valid call means the same to every library. They differ on whether a zero alpha hides a NaN in
// the inputs, and in level 1 on odd increments and overlapping vectors. The host keeps such calls.
[[gnu::always_inline]] inline bool is_ordinary(const Call& call) {
  const Operation& operation = call.operation();
  if (operation.args.has(Arg::alpha) && is_zero(call.alpha, call.precision())) return false;
  if (operation.args.has(Arg::real_alpha) && is_zero(call.alpha, real_precision(call.precision())))
    return false;
  if (operation.level != Level::blas1 || !operation.args.has(Arg::x)) return true;
  if (!operation.args.has(Arg::y)) return call.x().ld > 0;
  if (call.x().ld == 0 || call.y().ld == 0) return false;
  return operation.returns != Returns::nothing || !vectors_overlap(call);
}

}  // namespace shunt
