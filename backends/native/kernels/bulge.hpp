// A QR sweep on a Hessenberg matrix: with two shifts if it is real, and one if it is complex. And a QZ
// sweep on a real pencil.
//
// The bulge is chased through a small window on the diagonal, and the window's steps then reach the rest of
// the matrix as one chain.
#pragma once

#include "backends/native/kernels/chains.hpp"
#include "backends/native/kernels/packing.hpp"
#include "backends/split/slice.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// With the rows that its last step reaches, a window is this many rows.
inline constexpr int64_t window_rows = 12;

// The norm of a few numbers, which are at most about 1.
template <class... Parts>
HWY_INLINE double small_norm(Parts... parts) {
  const double sum = ((parts * parts) + ...);
  if (sum > 0x1p-900) [[likely]]
    return std::sqrt(sum);
  return std::sqrt(((parts * 0x1p600 * (parts * 0x1p600)) + ...)) * 0x1p-600;
}

// Below this, a bulge is dropped. Dividing by it would lose digits.
inline constexpr double least_bulge = 0x1p-1000;

template <class R>
struct BulgeStep {
  static constexpr int64_t reach = 2;
  R v = 0, w = 0, t = 0;

  // Turns `x` into a multiple of the first unit vector.
  explicit HWY_INLINE BulgeStep(R* x) {
    const double head = x[0], second = std::exchange(x[1], R(0)), third = std::exchange(x[2], R(0));
    const double beta = -std::copysign(small_norm(head, second, third), head);
    if ((second == 0 && third == 0) || std::abs(beta) < least_bulge) return;
    const double factor = 1 / (head - beta);
    v = static_cast<R>(second * factor), w = static_cast<R>(third * factor);
    t = static_cast<R>((beta - head) / beta), x[0] = static_cast<R>(beta);
  }

  HWY_INLINE void write(double* numbers) const { numbers[0] = v, numbers[1] = w, numbers[2] = t; }

  HWY_INLINE void apply(R* x, int64_t step, bool /*from_left*/) const {
    const R sum = t * (x[0] + w * x[2 * step] + v * x[step]);
    x[0] -= sum, x[step] -= v * sum, x[2 * step] -= w * sum;
  }
};

template <class R>
struct BulgeStep<std::complex<R>> {
  using T = std::complex<R>;
  static constexpr int64_t reach = 1;
  R c = 1;
  T s = 0;

  explicit HWY_INLINE BulgeStep(T* x) {
    const std::complex<double> f = x[0], g = std::exchange(x[1], T(0));
    const double size = small_norm(f.real(), f.imag());
    const double norm = small_norm(f.real(), f.imag(), g.real(), g.imag());
    if (g == 0.0 || norm < least_bulge) return;
    const double lift = size < least_bulge ? 0x1p200 : 1;
    const double lifted = lift == 1 ? size : small_norm(f.real() * lift, f.imag() * lift);
    const std::complex<double> phase = size == 0 ? 1 : f * lift * (1 / lifted);
    const double reciprocal = 1 / norm;
    c = static_cast<R>(size * reciprocal);
    s = T(std::conj(phase) * (g * reciprocal)), x[0] = T(phase * norm);
  }

  HWY_INLINE void write(double* numbers) const {
    numbers[0] = c, numbers[1] = s.real(), numbers[2] = s.imag();
  }

  HWY_INLINE void apply(T* x, int64_t step, bool from_left) const {
    const T first = x[0], second = x[step], sine = conjugate(s, from_left);
    x[0] = c * first + sine * second;
    x[step] = c * second - std::conj(sine) * first;
  }
};

// Takes a window's steps to the columns after it, and to the rows above it.
template <class T>
void finish_window(const Sweep<T>& sweep, Matrix<T> h, Range steps, const double* left, const double* right) {
  constexpr int64_t reach = BulgeStep<T>::reach, most_columns = 2 * tile_rows<T>;
  Chain chain{left, 0, static_cast<int32_t>(steps.size()), 1, Chain::Kind::bulge};
  const int64_t rows = steps.size() + reach;
  Room<T, most_columns * window_rows> room;
  for (int64_t j = std::min(steps.end + reach, sweep.last + 1); j <= sweep.right; j += most_columns) {
    const int64_t columns = std::min(most_columns, sweep.right + 1 - j);
    const Matrix<T> turned{room.data(), most_columns};
    transpose(columns, rows, &h(steps.begin, j), h.ld, turned);
    apply_chains<T>(columns, turned, {&chain, 1}, true);
    transpose(rows, columns, turned.data, turned.ld, h.from(steps.begin, j));
  }
  chain.numbers = right;
  apply_chains<T>(steps.begin - sweep.top, h.from(sweep.top, steps.begin), {&chain, 1}, false);
}

template <class T>
void chase_bulge(const Sweep<T>& sweep) {
  constexpr int64_t reach = BulgeStep<T>::reach;
  const Matrix<T> h = sweep.h;
  std::array<T, 3> start = sweep.start;
  for (int64_t begin = sweep.begin; begin < sweep.end; begin += window_rows - reach) {
    const int64_t end = std::min(begin + window_rows - reach, sweep.end);
    const int64_t outside = std::min(end + reach, sweep.last + 1);
    double* numbers = sweep.numbers + 3 * (begin - sweep.begin);
    for (int64_t k = begin; k < end; ++k) {
      const BulgeStep<T> step(k == sweep.first ? start.data() : &h(k, k - 1));
      step.write(numbers + 3 * (k - begin));
      for (int64_t j = k; j < outside; ++j) step.apply(&h(k, j), 1, true);
      for (int64_t i = std::min(k + reach + 1, sweep.last); i >= begin; --i)
        step.apply(&h(i, k), h.ld, false);
    }
    finish_window(sweep, h, {begin, end}, numbers, numbers);
  }
}

// A vector that two rows of three take to zero, with its largest element 1. False if they are parallel.
template <class R>
HWY_INLINE bool find_null_vector(std::array<double, 3> one, std::array<double, 3> other, R* vector) {
  // Without this elimination, the cross product could cancel.
  size_t pivot = std::abs(one[1]) > std::abs(one[0]) ? 1 : 0;
  if (std::abs(one[2]) > std::abs(one[pivot])) pivot = 2;
  const double factor = other[pivot] / one[pivot];
  for (size_t i = 0; i < 3; ++i) other[i] = i == pivot ? 0 : other[i] - factor * one[i];
  const double x = one[1] * other[2] - one[2] * other[1], y = one[2] * other[0] - one[0] * other[2],
               z = one[0] * other[1] - one[1] * other[0];
  const double largest = std::max({std::abs(x), std::abs(y), std::abs(z)}), scale = 1 / largest;
  vector[0] = static_cast<R>(x * scale), vector[1] = static_cast<R>(y * scale),
  vector[2] = static_cast<R>(z * scale);
  return largest > least_bulge;
}

// Each step from the right clears one column of B. What it leaves below the diagonal goes with the next.
template <class R>
bool chase_pencil_bulge(const Sweep<R>& sweep, Matrix<R> b, double* right_numbers) {
  const Matrix<R> a = sweep.h;
  std::array<R, 3> start = sweep.start;
  for (int64_t begin = sweep.first; begin < sweep.last; begin += window_rows - 2) {
    const int64_t end = std::min(begin + window_rows - 2, sweep.last),
                  outside = std::min(end + 2, sweep.last + 1);
    double *left = sweep.numbers + 3 * (begin - sweep.first),
           *right = right_numbers + 3 * (begin - sweep.first);
    for (int64_t k = begin; k < end; ++k) {
      const BulgeStep<R> step(k == sweep.first ? start.data() : &a(k, k - 1));
      step.write(left + 3 * (k - begin));
      for (int64_t j = k; j < outside; ++j) step.apply(&b(k, j), 1, true), step.apply(&a(k, j), 1, true);
      const auto row = [&](int64_t i) { return std::array<double, 3>{b(i, k), b(i, k + 1), b(i, k + 2)}; };
      const bool is_last = k + 1 == sweep.last;
      std::array<R, 3> vector;
      if (!(is_last ? find_null_vector({0, 0, 1}, {b(k + 1, k), b(k + 1, k + 1), 0}, vector.data())
                    : find_null_vector(row(k + 1), row(k + 2), vector.data())))
        return false;
      const BulgeStep<R> back(vector.data());
      back.write(right + 3 * (k - begin));
      for (int64_t i = std::min(k + 3, sweep.last); i >= begin; --i) back.apply(&a(i, k), a.ld, false);
      for (int64_t i = std::min(k + 2, sweep.last); i >= begin; --i) back.apply(&b(i, k), b.ld, false);
      b(k + 1, k) = b(k + 2, k) = 0;
    }
    finish_window(sweep, a, {begin, end}, left, right);
    finish_window(sweep, b, {begin, end}, left, right);
  }
  return true;
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
