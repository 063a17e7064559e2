// A real 2 by 2 block in Schur's standard form: triangular, or with equal diagonal elements and off-diagonal
// ones of opposite signs.
#pragma once

#include <cmath>
#include <limits>
#include <utility>

#include "backends/native/operands.hpp"

namespace shunt::native {

// Of the eigenvalues of such a block, from its off-diagonal elements.
template <class R>
R imaginary_part(R above, R below) {
  return std::sqrt(std::abs(above)) * std::sqrt(std::abs(below));
}

// Returns the cosine and sine of the rotation that it has applied on both sides.
template <class R>
std::pair<R, R> standardise_pair(Matrix<R> block) {
  R &a = block(0, 0), &b = block(0, 1), &c = block(1, 0), &d = block(1, 1);
  R cosine = 1, sine = 0;
  const auto same_signs = [&] { return b == 0 || (b < 0) == (c < 0); };
  // Of p^2 + b c, over the square of the scale.
  const auto discriminant = [&](R p, R scale) { return p / scale * (p / scale) + b / scale * (c / scale); };

  R p = (a - d) / 2;
  // Near a double eigenvalue, its kind can only be told once the diagonal is equal.
  if (b != 0 && p != 0) {
    const R scale = std::max(std::abs(p), imaginary_part(b, c));
    if (!(discriminant(p, scale) >= 4 * std::numeric_limits<R>::epsilon())) {
      const R sum = b + c, norm = std::hypot(sum, 2 * p);
      cosine = std::sqrt((1 + std::abs(sum) / norm) / 2);
      sine = -p / (norm * cosine) * std::copysign(R(1), sum);
      const R mixed = 2 * p * cosine * sine, old_b = b;
      b = cosine * cosine * b - sine * sine * c - mixed;
      c = cosine * cosine * c - sine * sine * old_b - mixed;
      a = d = (a + d) / 2, p = 0;
    }
  }
  if (c == 0 || (p == 0 && !same_signs())) return a = p == 0 ? d : a, std::pair(cosine, sine);

  R x = 0;  // (x, c) is an eigenvector
  if (b == 0) {
    std::swap(a, d);
  } else {
    const R scale = std::max(std::abs(p), imaginary_part(b, c));
    x = p + std::copysign(p == 0 ? scale : scale * std::sqrt(discriminant(p, scale)), p);
    a = d + x, d -= b / x * c;
  }
  const R norm = std::hypot(x, c), turn_cosine = x / norm, turn_sine = c / norm;
  b -= std::exchange(c, R(0));
  return {cosine * turn_cosine - sine * turn_sine, cosine * turn_sine + sine * turn_cosine};
}

}  // namespace shunt::native
