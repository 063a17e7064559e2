// The QR iterations on tridiagonal and bidiagonal matrices. They work in double precision for every type, and
// choose shifts, directions and signs as LAPACK does, so that vectors mostly keep LAPACK's signs.
#pragma once

#include "backends/native/stages/chain_log.hpp"

namespace shunt::native {

// Of the program's precision.
struct Accuracy {
  double roundoff, least_normal;

  template <class R>
  static constexpr Accuracy of() {
    return {std::numeric_limits<R>::epsilon() / 2, std::numeric_limits<R>::min()};
  }
};

// Both take a finite matrix of order n, leave its values unsorted in `diagonal`, flush their logs, and return
// how many off-diagonal elements did not converge.
int64_t iterate_tridiagonal(int64_t n, double* diagonal, double* off_diagonal, Accuracy accuracy,
                            ChainLog& vectors);

// The matrix is upper bidiagonal. Its singular values keep their relative accuracy, and may come out
// negative.
int64_t iterate_bidiagonal(int64_t n, double* diagonal, double* off_diagonal, Accuracy accuracy,
                           ChainLog& left, ChainLog& right);

// Turns a lower bidiagonal matrix into an upper one by rotations from the left. With `extra` = 1, it has one
// more row.
void turn_bidiagonal(int64_t n, int64_t extra, double* diagonal, double* off_diagonal, ChainLog& left);

}  // namespace shunt::native
