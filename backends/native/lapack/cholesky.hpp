// The Cholesky factorisation and its solver, and the inverse of a triangle, by recursion onto level 3.
#pragma once

#include "backends/native/team.hpp"

namespace shunt::native {

// Returns LAPACK's info.
template <class T>
int64_t cholesky(const Team<T>& team, bool upper, int64_t n, Matrix<T> a) {
  if (n <= base_order) return team.kernels.small_cholesky(n, a, upper);
  const int64_t first = halve(n), rest = n - first;
  if (const int64_t info = cholesky(team, upper, first, a)) return info;
  const Matrix<T> corner = a.from(first, first);
  if (upper) {
    const Matrix<T> side = a.from(0, first);
    team.solve('L', false, 'N', first, rest, a.adjoint(), side);
    team.gemm({rest, rest, first, T(-1), side.adjoint(), side.plain(), T(1), corner, 'U'});
  } else {
    const Matrix<T> side = a.from(first, 0);
    team.solve('R', true, 'N', rest, first, a.adjoint(), side);
    team.gemm({rest, rest, first, T(-1), side.plain(), side.adjoint(), T(1), corner, 'L'});
  }
  const int64_t info = cholesky(team, upper, rest, corner);
  return info == 0 ? 0 : first + info;
}

template <class T>
void solve_by_cholesky(const Team<T>& team, bool upper, int64_t n, int64_t right_sides, Matrix<T> a,
                       Matrix<T> b) {
  team.solve('L', false, 'N', n, right_sides, upper ? a.adjoint() : a.plain(), b);
  team.solve('L', true, 'N', n, right_sides, upper ? a.plain() : a.adjoint(), b);
}

// The diagonal has no zero.
template <class T>
void invert_triangle(const Team<T>& team, bool upper, bool unit, int64_t n, Matrix<T> a) {
  if (n <= base_order) {
    // The transposed inverse is the inverse of the transpose.
    const auto u = [&](int64_t i, int64_t j) -> T& { return upper ? a(i, j) : a(j, i); };
    for (int64_t j = 0; j < n; ++j) {
      if (!unit) u(j, j) = T(1) / u(j, j);
      for (int64_t i = 0; i < j; ++i) {
        T sum = unit ? u(i, j) : u(i, i) * u(i, j);
        for (int64_t k = i + 1; k < j; ++k) sum += u(i, k) * u(k, j);
        u(i, j) = unit ? -sum : -sum * u(j, j);
      }
    }
    return;
  }
  // As in LAPACK, the block on the left is inverted first, and the one on the right is solved with.
  const int64_t cut = halve(n);
  const int64_t rows = upper ? cut : n - cut, columns = n - rows;
  const Matrix<T> left = upper ? a : a.from(cut, cut), right = upper ? a.from(cut, cut) : a;
  const Matrix<T> side = upper ? a.from(0, cut) : a.from(cut, 0);
  invert_triangle(team, upper, unit, rows, left);
  team.triangular({false, true, upper, unit, rows, columns, T(-1), left.plain(), side});
  team.solve('R', upper, unit ? 'U' : 'N', rows, columns, right.plain(), side);
  invert_triangle(team, upper, unit, columns, right);
}

}  // namespace shunt::native
