// BLAS level 1 on contiguous vectors.
#pragma once

#include "backends/native/kernels/columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

template <class T, bool conjugates>
HWY_NOINLINE T long_dot(int64_t n, const T* x, const T* y) {
  return dot_columns(n, Columns<T, 1>{x}, y, conjugates)[0];
}

// A short sum waits for its last additions, so it takes as few as it can.
template <class T, bool conjugates>
T dot(int64_t n, const void* /*alpha*/, void* any_x, void* any_y) {
  const T *x = static_cast<T*>(any_x), *y = static_cast<T*>(any_y);
  if (n > 4 * lanes<T>) return long_dot<T, conjugates>(n, x, y);
  if (parts<T> == 2 || n > 3) return dot_columns<1>(n, Columns<T, 1>{x}, y, conjugates)[0];
  T sum = n > 0 ? x[0] * y[0] : T(0);
  if (n > 1) sum += x[1] * y[1];
  if (n > 2) sum += x[2] * y[2];
  return sum;
}

// Calls `work(first, count)` so that the stores to a long `y` cross no cache lines, which cost 10% to 15% on
// Zen 3.
template <class T, class Work>
HWY_INLINE void with_aligned_stores(int64_t n, const T* y, Work work) {
  if (n < 32 * lanes<T>) return work(0, n);
  const auto head = static_cast<int64_t>(-reinterpret_cast<uintptr_t>(y) % vector_bytes / sizeof(T));
  for (int64_t i = 0; i < head; ++i) work(i, 1);
  work(head, n - head);
}

template <class T>
void axpy(int64_t n, const void* alpha, void* any_x, void* any_y) {
  T *const x = static_cast<T*>(any_x), *const y = static_cast<T*>(any_y);
  with_aligned_stores(n, y, [&, factor = scalar<T>(alpha)](int64_t first, int64_t count) SHUNT_INLINED {
    add_columns<T, 1>(count, {x + first}, {factor}, y + first);
  });
}

template <class T>
void copy(int64_t n, const void* /*alpha*/, void* any_x, void* any_y) {
  T *const x = static_cast<T*>(any_x), *const y = static_cast<T*>(any_y);
  with_aligned_stores(
      n, y, [&](int64_t first, int64_t count) SHUNT_INLINED { copy_column(count, x + first, y + first); });
}

template <class T>
void scal(int64_t n, const void* alpha, void* x, void* /*y*/) {
  if (const T factor = scalar<T>(alpha); factor != T(1)) scale_column(n, factor, static_cast<T*>(x));
}

template <class T>
void real_scal(int64_t n, const void* alpha, void* x, void* y) {
  scal<RealOf<T>>(n * parts<T>, alpha, x, y);
}

// OpenBLAS's is as fast, but its bits depend on the vector's alignment.
template <class T>
RealOf<T> asum(int64_t n, const void* /*alpha*/, void* x, void* /*y*/) {
  using R = RealOf<T>;
  const R* parts_of_x = static_cast<const R*>(x);
  Vec<R> sums[4] = {zeros<R>(), zeros<R>(), zeros<R>(), zeros<R>()};
  for_each_vector<R, 4>(n * parts<T>, [&]<int width>(int64_t i, int turn) SHUNT_INLINED {
    sums[turn] = hn::Add(without_repeats<width, R>(hn::Abs(load<width>(parts_of_x + i))), sums[turn]);
  });
  return sum_of<R>(hn::Add(hn::Add(sums[0], sums[1]), hn::Add(sums[2], sums[3])));
}

// Of `scale` times x. Blocks are added in double precision, so that a long vector of floats loses nothing.
template <class R, bool scales>
HWY_NOINLINE double sum_of_squares(int64_t n, const R* x, R scale) {
  constexpr int turns = 8;
  constexpr int64_t block = 32 * turns * lanes<R>;
  double total = 0;
  for (int64_t first = 0; first < n; first += block) {
    Vec<R> sums[turns];
    SHUNT_UNROLLED
    for (Vec<R>& sum : sums) sum = zeros<R>();
    for_each_vector<R, turns>(std::min(block, n - first), [&]<int width>(int64_t i, int turn) SHUNT_INLINED {
      Vec<R> some = without_repeats<width, R>(load_once<width>(x + first + i));
      if constexpr (scales) some = hn::Mul(some, splat(scale));
      sums[turn] = hn::MulAdd(some, some, sums[turn]);
    });
    SHUNT_UNROLLED
    for (int i = turns - 1; i > 0; --i) sums[(i - 1) / 2] = hn::Add(sums[(i - 1) / 2], sums[i]);
    total += sum_of<R>(sums[0]);
  }
  return total;
}

// The largest |real| + |imaginary|. It passes over NaN.
template <class T>
HWY_INLINE RealOf<T> largest_size(int64_t n, const T* x) {
  Vec<T> largest[2] = {zeros<T>(), zeros<T>()};
  for_each_vector<T, 2>(n, [&]<int width>(int64_t i, int turn) SHUNT_INLINED {
    const Vec<T> size = hn::Abs(load<width>(x + i));
    largest[turn] = hn::Max(parts<T> == 1 ? size : hn::Add(size, swapped(size)), largest[turn]);
  });
  return fold<RealOf<T>>(hn::Max(largest[0], largest[1]),
                         [](auto left, auto right) SHUNT_INLINED { return hn::Max(left, right); });
}

// Squares that underflow add up to less than a rounding error of a sum in this range. Under directed
// rounding, one that overflows stops at the largest number.
template <class R>
bool is_safe_sum(double sum) {
  constexpr double least = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon() * 0x1p32;
  return std::isgreater(sum, least) && std::isless(sum, std::numeric_limits<R>::max() / 2);
}

template <class R>
struct ScaledSum {
  double sum;
  R unit = 1;  // a power of two
};

template <class R>
HWY_NOINLINE ScaledSum<R> safe_sum_of_squares(int64_t n, const R* x) {
  const double sum = sum_of_squares<R, false>(n, x, 1);
  if (is_safe_sum<R>(sum) || std::isnan(sum)) return {sum};
  const R largest = largest_size(n, x);
  if (largest == 0 || std::isinf(largest)) return {largest};
  constexpr int widest = std::numeric_limits<R>::max_exponent - 2;
  const int exponent = std::clamp(std::ilogb(largest), -widest, widest);
  return {sum_of_squares<R, true>(n, x, std::ldexp(R(1), -exponent)), std::ldexp(R(1), exponent)};
}

// The plain sum is tried first, with its traps masked and its flags dropped.
template <class R>
HWY_NOINLINE R guarded_norm(int64_t n, const R* x) {
  const FloatState saved = FloatState::current();
  if (saved.quiet() != saved.with_no_flags()) saved.quiet().install();
  // Volatile, or the compiler could move the arithmetic past the change of state.
  const R* volatile opaque = x;
  const auto [sum, unit] = safe_sum_of_squares(n, opaque);
  const volatile double settled = sum;
  if (FloatState::current() != saved) saved.install();
  return static_cast<R>(std::sqrt(settled)) * unit;
}

// Reading the flags twice takes 12 ns, so a short vector's sizes are clamped instead, as integers.
template <class T>
RealOf<T> nrm2(int64_t n, const void* /*alpha*/, void* x, void* /*y*/) {
  using R = RealOf<T>;
  const R* parts_of_x = static_cast<const R*>(x);
  n *= parts<T>;
  if (n > 16 * lanes<R>) return guarded_norm(n, parts_of_x);
  constexpr R least = sizeof(R) == 4 ? 0x1p-62 : 0x1p-510, most = sizeof(R) == 4 ? 0x1p58 : 0x1p506;
  const auto bits = [](Vec<R> vector)
                        SHUNT_INLINED { return hn::BitCast(hn::RebindToSigned<Tag<R>>(), vector); };
  Vec<R> sums[2] = {zeros<R>(), zeros<R>()};
  for_each_vector<R, 2>(n, [&]<int width>(int64_t i, int turn) SHUNT_INLINED {
    const auto size = bits(without_repeats<width, R>(hn::Abs(load<width>(parts_of_x + i))));
    const Vec<R> kept = hn::BitCast(
        Tag<R>(), hn::IfThenElseZero(hn::Gt(size, bits(splat(least))), hn::Min(size, bits(splat(most)))));
    sums[turn] = hn::MulAdd(kept, kept, sums[turn]);
  });
  const R sum = sum_of<R>(hn::Add(sums[0], sums[1]));
  return is_safe_sum<R>(sum) && sum < most * most / 2 ? std::sqrt(sum) : guarded_norm(n, parts_of_x);
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
