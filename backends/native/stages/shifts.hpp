// Where a Hessenberg matrix splits, and how a QR sweep over it starts.
#pragma once

#include <cmath>
#include <limits>

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

// An element of that size or less is nothing, whatever stands beside it.
template <class R>
R least_element(int64_t order) {
  return std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon() * static_cast<R>(order);
}

// Of the element left of the diagonal in row k, by Ahues and Tisseur's test.
template <class T, class R = RealOf<T>>
bool is_negligible(Matrix<T> h, Range active, int64_t k) {
  constexpr R ulp = std::numeric_limits<R>::epsilon();
  const R below = size_of(h(k, k - 1)), tiny = least_element<R>(active.size());
  if (below <= tiny) return true;
  R around = size_of(h(k - 1, k - 1)) + size_of(h(k, k));
  if (around == 0) around = (k - 2 >= active.begin ? size_of(h(k - 1, k - 2)) : 0) + size_of(h(k + 1, k));
  if (below > ulp * around) return false;
  const R above = size_of(h(k - 1, k)), corner = size_of(h(k, k)), gap = size_of(h(k - 1, k - 1) - h(k, k));
  const R sum = std::max(below, above) + std::max(corner, gap);
  return std::min(below, above) * (std::max(below, above) / sum) <=
         std::max(tiny, ulp * (std::min(corner, gap) * (std::max(corner, gap) / sum)));
}

// The first row of the unreduced block that ends at `last`. The element left of it is cleared.
template <class T>
int64_t split_above(Matrix<T> h, Range active, int64_t last) {
  int64_t first = last;
  while (first > active.begin && !is_negligible(h, active, first)) --first;
  if (first > active.begin) h(first, first - 1) = 0;
  return first;
}

// A shift near row k of the block from `first`, but unrelated to its eigenvalues. It breaks a cycle.
template <class T>
std::complex<double> jolt_at(Matrix<T> h, int64_t first, int64_t k) {
  const double size = size_of(h(k, k - 1)) + (k - 1 > first ? size_of(h(k - 1, k - 2)) : 0);
  return std::complex<double>(h(k, k)) + size * std::complex<double>(0.75, 0.66);
}

inline constexpr int64_t sweeps_between_jolts = 10;
constexpr bool jolts_at_top(int64_t sweeps) {
  return sweeps % (2 * sweeps_between_jolts) == sweeps_between_jolts;
}

// The eigenvalue of the last 2 by 2 block that is nearer its corner. Now and then another breaks a cycle.
template <class T, class R = RealOf<T>>
std::complex<double> shift_for(Matrix<T> h, int64_t first, int64_t last, int64_t sweeps) {
  using Wide = std::complex<double>;
  if (sweeps % sweeps_between_jolts == 0)
    return jolt_at(h, first, jolts_at_top(sweeps) ? std::min(first + 2, last) : last);
  const T corner = h(last, last), half_gap = (h(last - 1, last - 1) - corner) / R(2);
  const T above = h(last - 1, last), below = h(last, last - 1);
  const double scale = static_cast<double>(size_of(half_gap)) + size_of(above) + size_of(below);
  const Wide p = Wide(half_gap) / scale, product = Wide(above) / scale * (Wide(below) / scale),
             square = p * p + product;
  if (product == 0.0) return corner;
  const Wide root = parts<T> == 2        ? std::sqrt(square)
                    : square.real() >= 0 ? Wide(std::sqrt(square.real()))
                                         : Wide(0, std::sqrt(-square.real()));
  return Wide(corner) - product / (std::real(std::conj(p) * root) < 0 ? p - root : p + root) * scale;
}

// A real matrix takes two: `one` and its conjugate, or two real ones.
struct Shifts {
  std::complex<double> one;
  double other_real;
};

// The first column of the shifted matrix, or of the product of two.
template <class T, class R = RealOf<T>>
std::array<T, 3> start_of(Matrix<T> a, Shifts shifts) {
  if constexpr (parts<T> == 2) {
    return {a(0, 0) - T(shifts.one), a(1, 0), 0};
  } else {
    const double gap = a(0, 0) - shifts.one.real(), imaginary = shifts.one.imag();
    const double scale = std::abs(gap) + std::abs(imaginary) + std::abs(a(1, 0));
    if (scale == 0) return {};
    const double below = a(1, 0) / scale;
    const double x =
        below * a(0, 1) + (a(0, 0) - shifts.other_real) * (gap / scale) + imaginary * (imaginary / scale);
    const double y = below * (gap + (a(1, 1) - shifts.other_real)), z = below * a(2, 1);
    const double size = std::max(std::abs(x) + std::abs(y) + std::abs(z), 0x1p-1000);
    return {static_cast<R>(x / size), static_cast<R>(y / size), static_cast<R>(z / size)};
  }
}

}  // namespace shunt::native
