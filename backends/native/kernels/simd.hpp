// Highway's vectors, holding real or complex elements. This folder is compiled once for each instruction set.
#pragma once

#include <hwy/highway.h>

#include <array>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <utility>

#include "backends/native/kernels.hpp"
#include "backends/native/scratch.hpp"

// For lambdas, which do not inherit the instruction set.
#define SHUNT_INLINED __attribute__((always_inline)) HWY_ATTR
// For loops of constant length over arrays of vectors, which then stay in registers.
#define SHUNT_UNROLLED _Pragma("GCC unroll 16")

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

inline constexpr int vector_bytes = HWY_MAX_BYTES;
inline constexpr int registers = HWY_TARGET == HWY_AVX2 ? 16 : 32;

template <class T>
using Tag = hn::ScalableTag<RealOf<T>>;
template <class T>
using Vec = hn::Vec<Tag<T>>;

template <class T>
inline constexpr int lanes = vector_bytes / sizeof(T);

// Elements in 16 bytes, within which shuffles are cheap.
template <class T>
inline constexpr int block_length = 16 / sizeof(T);

template <class T>
HWY_INLINE const RealOf<T>* reals(const T* elements) {
  return reinterpret_cast<const RealOf<T>*>(elements);
}

template <class T>
HWY_INLINE Vec<T> zeros() {
  return hn::Zero(Tag<T>());
}

template <class R>
HWY_INLINE Vec<R> splat(R value) {
  return hn::Set(Tag<R>(), value);
}

// `width` elements, a power of two, repeated to fill the vector.
template <int width, class T>
HWY_INLINE Vec<T> load(const T* source) {
  constexpr int bytes = width * sizeof(T);
  const Tag<T> tag;
  if constexpr (bytes == vector_bytes) {
    return hn::LoadU(tag, reals(source));
  } else if constexpr (bytes == 32) {
    const auto half = hn::LoadU(hn::Half<Tag<T>>(), reals(source));
    return hn::Combine(tag, half, half);
  } else if constexpr (bytes == 16) {
    return hn::LoadDup128(tag, reals(source));
  } else {
    std::conditional_t<bytes == 8, double, float> bits;
    std::memcpy(&bits, source, bytes);
    return hn::BitCast(tag, splat(bits));
  }
}

// These hide where a value came from. In unrolled code GCC would move vectors about, and would work out every
// address beforehand and spill them.
template <class V>
HWY_INLINE void keep_in_register([[maybe_unused]] V& vector) {
#if HWY_ARCH_X86 && !HWY_COMPILER_CLANG
  asm("" : "+v"(vector.raw));
#endif
}
template <class T>
HWY_INLINE void keep_in_register(T*& address) {
  asm("" : "+r"(address));
}

// `load` for a vector that is used twice. GCC would load it twice, which costs zdotc 40% on Zen 3.
template <int width, class T>
HWY_INLINE Vec<T> load_once(const T* source) {
  Vec<T> vector = load<width>(source);
  keep_in_register(vector);
  return vector;
}

template <int width, class T, class D = Tag<T>>
HWY_INLINE void store(hn::Vec<D> vector, T* target) {
  if constexpr (hn::MaxLanes(D()) == width * parts<T>) {
    hn::StoreU(vector, D(), reinterpret_cast<RealOf<T>*>(target));
  } else {
    store<width, T, hn::Half<D>>(hn::LowerHalf(hn::Half<D>(), vector), target);
  }
}

// The first `count` elements set and the rest clear.
template <class T>
HWY_INLINE Vec<T> first_lanes(int64_t count) {
  static constexpr int32_t edge[32] = {-1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1, -1};
  return hn::BitCast(Tag<T>(), hn::LoadU(hn::ScalableTag<int32_t>(), edge + 16 - count * (sizeof(T) / 4)));
}

// For sums, in which repeated elements would count twice.
template <int width, class T>
HWY_INLINE Vec<T> without_repeats(Vec<T> vector) {
  return width == lanes<T> ? vector : hn::And(vector, first_lanes<T>(width));
}

// Exchanges the real and imaginary parts.
template <class V>
HWY_INLINE V swapped(V vector) {
  return hn::Reverse2(hn::DFromV<V>(), vector);
}

// To negate those parts with Xor.
template <class T>
HWY_INLINE Vec<T> signs(bool real, bool imaginary) {
  static constexpr T bits[] = {{0.0F, 0.0F}, {-0.0F, 0.0F}, {0.0F, -0.0F}, {-0.0F, -0.0F}};
  return load<1>(bits + (real ? 1 : 0) + (imaginary ? 2 : 0));
}

// Interleaves the units of type `U` of two vectors.
template <class U, class V>
HWY_INLINE void interleave(V& low, V& high) {
  const hn::DFromV<V> tag;
  const hn::Repartition<U, decltype(tag)> units;
  const auto first = hn::BitCast(units, low), second = hn::BitCast(units, high);
  low = hn::BitCast(tag, hn::InterleaveLower(units, first, second));
  high = hn::BitCast(tag, hn::InterleaveUpper(units, first, second));
}

// Combines all elements, part by part.
template <class T, class V, class Combine>
HWY_INLINE T fold(V vector, Combine combine) {
  using D = hn::DFromV<V>;
  if constexpr (sizeof(V) > 16) {
    return fold<T>(combine(hn::LowerHalf(hn::Half<D>(), vector), hn::UpperHalf(hn::Half<D>(), vector)),
                   combine);
  } else {
    if constexpr (sizeof(T) <= 8)
      vector = combine(vector, hn::BitCast(D(), swapped(hn::BitCast(hn::Repartition<double, D>(), vector))));
    if constexpr (sizeof(T) == 4) vector = combine(vector, swapped(vector));
    if constexpr (parts<T> == 1) {
      return hn::GetLane(vector);
    } else {
      return {hn::GetLane(vector), hn::GetLane(swapped(vector))};
    }
  }
}

template <class T>
HWY_INLINE T sum_of(Vec<T> vector) {
  return fold<T>(vector, [](auto left, auto right) SHUNT_INLINED { return hn::Add(left, right); });
}

template <class V>
HWY_INLINE auto sum_of_blocks(V vector) {
  if constexpr (sizeof(V) == 16) {
    return vector;
  } else {
    const hn::Half<hn::DFromV<V>> half;
    return sum_of_blocks(hn::Add(hn::LowerHalf(half, vector), hn::UpperHalf(half, vector)));
  }
}

// The sums of a block's worth of vectors, with half the shuffles that they would take one by one.
template <class T>
HWY_INLINE void store_sums(Vec<T>* vectors, T* sums) {
  if constexpr (block_length<T> == 4) {
    interleave<float>(vectors[0], vectors[1]);
    interleave<float>(vectors[2], vectors[3]);
    vectors[0] = hn::Add(vectors[0], vectors[1]);
    vectors[1] = hn::Add(vectors[2], vectors[3]);
  }
  if constexpr (block_length<T> != 1) {
    interleave<double>(vectors[0], vectors[1]);
    vectors[0] = hn::Add(vectors[0], vectors[1]);
  }
  const auto block = sum_of_blocks(vectors[0]);
  hn::StoreU(block, hn::DFromV<decltype(block)>(), reinterpret_cast<RealOf<T>*>(sums));
}

// Multiplies vectors by one scalar.
template <class T>
struct Multiplier {
  Vec<T> straight, crossed;

  // With `conjugates`, the vectors are conjugated first.
  static HWY_INLINE Multiplier by(T scalar, bool conjugates = false) {
    if constexpr (parts<T> == 1) {
      return {splat(scalar), zeros<T>()};
    } else {
      return {hn::Xor(splat(scalar.real()), signs<T>(false, conjugates)),
              hn::Xor(splat(scalar.imag()), signs<T>(!conjugates, false))};
    }
  }

  HWY_INLINE Vec<T> times(Vec<T> vector) const {
    const Vec<T> product = hn::Mul(straight, vector);
    return parts<T> == 1 ? product : hn::MulAdd(crossed, swapped(vector), product);
  }
  HWY_INLINE Vec<T> times_plus(Vec<T> vector, Vec<T> term) const {
    term = hn::MulAdd(straight, vector, term);
    return parts<T> == 1 ? term : hn::MulAdd(crossed, swapped(vector), term);
  }
};

// A running sum of products, element by element.
template <class T>
struct DotSum {
  Vec<T> straight, crossed;

  static HWY_INLINE DotSum zero() { return {zeros<T>(), zeros<T>()}; }

  HWY_INLINE void add(Vec<T> x, Vec<T> y) {
    straight = hn::MulAdd(x, y, straight);
    if constexpr (parts<T> == 2) crossed = hn::MulAdd(x, swapped(y), crossed);
  }
  HWY_INLINE void add(const DotSum& other) {
    straight = hn::Add(straight, other.straight);
    if constexpr (parts<T> == 2) crossed = hn::Add(crossed, other.crossed);
  }

  // Its elements add up to the total.
  HWY_INLINE Vec<T> terms(bool conjugates_x, bool conjugates_y = false) const {
    if constexpr (parts<T> == 1) {
      return straight;
    } else {
      const Vec<T> real = hn::Xor(straight, signs<T>(false, conjugates_x == conjugates_y));
      const Vec<T> imaginary = hn::Xor(crossed, signs<T>(conjugates_y, conjugates_x));
      return hn::Add(hn::OddEven(imaginary, real), swapped(hn::OddEven(real, imaginary)));
    }
  }
};

// `term` plus beta times `old`, which a beta of zero does not read.
template <class T>
constexpr T plus_scaled(T term, T beta, const T& old) {
  return beta == T(0) ? term : term + scaled(beta, old);
}

// Outside this range, a reciprocal may overflow or be flushed to zero.
template <class T>
HWY_INLINE bool has_reciprocal(T value) {
  constexpr RealOf<T> least = 2 * std::numeric_limits<RealOf<T>>::min();
  return std::isgreaterequal(size_of(value), least) && std::islessequal(size_of(value), 1 / least);
}

template <int width, class Body>
HWY_INLINE void in_last_steps(int64_t first, int64_t count, Body& body) {
  if constexpr (width > 0) {
    if ((count & width) != 0) body.template operator()<width>(first);
    in_last_steps<width / 2>(first + (count & width), count, body);
  }
}

// Covers 0 to `count` by `body<width>(first)`: in steps of `most`, a power of two, and then of its halves.
template <int most, class Body>
HWY_INLINE void in_steps(int64_t count, Body body) {
  const int64_t whole = count & -int64_t{most};
  for (int64_t first = 0; first < whole; first += most) body.template operator()<most>(first);
  if (whole != count) in_last_steps<most / 2>(whole, count, body);
}

// The same by `body<width>(first, turn)` for each vector, where `turn` cycles below `turns`.
template <class T, int turns, class Body>
HWY_INLINE void for_each_vector(int64_t count, Body body) {
  in_steps<lanes<T> * turns>(count, [&]<int step>(int64_t first) SHUNT_INLINED {
    constexpr int width = std::min(step, lanes<T>);
    SHUNT_UNROLLED
    for (int turn = 0; turn < step / width; ++turn)
      body.template operator()<width>(first + turn * width, turn);
  });
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
