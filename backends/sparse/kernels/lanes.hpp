// What sparse kernels do with vectors. This folder is compiled once for each instruction set.
#pragma once

#include "backends/native/kernels/simd.hpp"
#include "backends/sparse/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::sparse::HWY_NAMESPACE {

using namespace native::HWY_NAMESPACE;
using native::RealOf;
using native::Room;

// x at `width` places, repeated to fill the vector. Loads and blends are as fast as a gather instruction at
// its best, and on AMD's processors, and Intel's with the Downfall microcode, that is far from its best.
template <class T, int width = lanes<T>, class Index>
HWY_INLINE Vec<T> fetch(const T* x, const Index* places) {
  if constexpr (width == 1) {
    return load<1>(x + places[0]);
  } else {
    constexpr int bytes = width * sizeof(T);
    const hn::Repartition<std::conditional_t<bytes == 8, float, double>, Tag<T>> tag;
    const auto low = hn::BitCast(tag, fetch<T, width / 2>(x, places));
    const auto high = hn::BitCast(tag, fetch<T, width / 2>(x, places + width / 2));
    if constexpr (bytes <= 16) {
      return hn::BitCast(Tag<T>(), hn::OddEven(high, low));
    } else if constexpr (bytes == 32) {
      return hn::BitCast(Tag<T>(), hn::OddEvenBlocks(high, low));
    } else {
      return hn::BitCast(Tag<T>(), hn::ConcatUpperLower(tag, high, low));
    }
  }
}

// For a step of `count` values. The processor's own prefetcher stops at each 4 KB.
template <int count = 1, class T>
HWY_INLINE void look_ahead(const T* values) {
  constexpr int ahead_bytes = 2048, bytes = count * sizeof(T);
  SHUNT_UNROLLED
  for (int line = 0; line < bytes; line += 64)
    __builtin_prefetch(reinterpret_cast<const char*>(values) + ahead_bytes + line);
}

// Adds the products of a step of a panel's values with x, but for those of its padding.
template <class T>
HWY_INLINE void add_step(DotSum<T>& sum, const T* step, Vec<T> x) {
  const hn::RebindToSigned<Tag<T>> bits;
  const Vec<T> values = load_once<lanes<T>>(step);
  const auto is_padding = hn::Eq(hn::BitCast(bits, values), hn::BitCast(bits, splat(RealOf<T>(-0.0))));
  sum.add(values, hn::IfThenZeroElse(hn::RebindMask(Tag<T>(), is_padding), x));
}

// A multiplier that, like `scaled`, leaves a zero imaginary part out.
template <class T>
struct Factor {
  Multiplier<T> multiplier;
  bool is_real;

  static HWY_INLINE Factor of(T scalar) {
    return {Multiplier<T>::by(scalar), parts<T> == 1 || std::imag(scalar) == 0};
  }
  HWY_INLINE Vec<T> times(Vec<T> vector) const {
    return is_real ? hn::Mul(multiplier.straight, vector) : multiplier.times(vector);
  }
};

template <class T>
void update(int64_t n, T alpha, const T* sums, T beta, T* y) {
  const Factor<T> by_alpha = Factor<T>::of(alpha), by_beta = Factor<T>::of(beta);
  const bool overwrites = beta == T(0);
  in_steps<lanes<T>>(n, [&]<int width>(int64_t i) SHUNT_INLINED {
    const Vec<T> term = by_alpha.times(load<width>(sums + i));
    store<width>(overwrites ? term : hn::Add(term, by_beta.times(load<width>(y + i))), y + i);
  });
}

template <class T>
void apply_beta(int64_t n, T beta, T* y) {
  if (beta == T(0)) {
    std::memset(static_cast<void*>(y), 0, n * sizeof(T));
  } else if (beta != T(1)) {
    update(n, beta, y, T(0), y);
  }
}

}  // namespace shunt::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
