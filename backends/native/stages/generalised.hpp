// The reduction of A x = lambda B x to a standard problem by B's Cholesky factor, as in sygst and hegst.
#pragma once

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

// A = inverse(L) A inverse(L)', in A's lower triangle. An upper one is done on a mirrored copy.
template <class T>
void reduce_to_standard(const Crew& crew, bool upper, int64_t n, Matrix<T> stored, Matrix<T> factor) {
  const Team<T> team = crew.team<T>();
  const int64_t most = std::min<int64_t>(n, n <= 200 ? 32 : 96);
  const OwnMatrix<T> corner(most, most), mirror(upper ? n : 0, upper ? n : 0);
  const Matrix<T> a = upper ? Matrix<T>(mirror) : stored;
  const Strided<T> l = upper ? factor.adjoint() : factor.plain();
  const OwnMatrix<T> half(n, most);
  if (upper) copy_triangle_adjoint(crew, n, stored, a, false);
  for (int64_t k = 0; k < n; k += most) {
    const int64_t width = std::min(most, n - k), next = k + width, rest = n - next;
    const Strided<T> diagonal = l.from(k, k), side = l.from(next, k);
    for (int64_t j = 0; j < width; ++j) {
      for (int64_t i = j + 1; i < width; ++i) corner(j, i) = conjugate(corner(i, j) = a(k + i, k + j));
      corner(j, j) = std::real(a(k + j, k + j));
    }
    team.solve('L', false, 'N', width, width, diagonal, corner);
    team.solve('R', true, 'N', width, width, diagonal.adjoint(), corner);
    for (int64_t j = 0; j < width; ++j) {
      a(k + j, k + j) = corner(j, j) = std::real(corner(j, j));
      for (int64_t i = j + 1; i < width; ++i) corner(j, i) = conjugate(a(k + i, k + j) = corner(i, j));
    }
    if (rest == 0) break;
    const Matrix<T> below = a.from(next, k);
    const auto take_half = [&] {
      const T minus_one = -1;
      for (int64_t j = 0; j < width; ++j) team.kernels.axpy(rest, &minus_one, &half(0, j), &below(0, j));
    };
    team.solve('R', true, 'N', rest, width, diagonal.adjoint(), below);
    team.gemm({rest, width, width, T(0.5), side, corner.plain(), T(0), half});
    take_half();
    team.gemm({rest, rest, width, T(-1), below.plain(), side.adjoint(), T(1), a.from(next, next), 'L'});
    team.gemm({rest, rest, width, T(-1), side, below.adjoint(), T(1), a.from(next, next), 'L'});
    take_half();
    team.solve('L', false, 'N', rest, width, l.from(next, next), below);
  }
  if (upper) copy_triangle_adjoint(crew, n, a, stored, true);
}

}  // namespace shunt::native
