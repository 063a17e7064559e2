// Products in which a stored row adds to many elements of y: the transposed ones, and those of a triangle.
#pragma once

#include "backends/sparse/kernels/rows.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::sparse::HWY_NAMESPACE {

// One entry at a time, since columns may repeat.
template <class T, class Index>
void spread_transposed(const Rows<T, Index> a, Range rows, bool conjugated, T alpha, const T* x, T* y) {
  y -= a.base;
  for (int64_t i = rows.begin; i < rows.end; ++i) {
    const T factor = scaled(alpha, x[i]);
    const auto by_factor = Multiplier<T>::by(factor, conjugated);
    along_row(a, a.starts[i], a.ends[i], [&](int64_t k, int /*turn*/) SHUNT_INLINED {
      T* const target = y + a.indices[k];
      if constexpr (parts<T> == 1) {
        *target += a.values[k] * factor;
      } else {
        store<1>(by_factor.times_plus(load<1>(a.values + k), load<1>(target)), target);
      }
    });
  }
}

template <bool direct, bool mirror, class T, class Index>
void spread_triangle(const Rows<T, Index> a, int64_t order, Range rows, const Reading reading, T alpha,
                     const T* x, T* y) {
  const T mirror_alpha = reading.mirror.negated ? -alpha : alpha;
  x -= a.base;
  y -= a.base;
  for (int64_t i = rows.begin; i < rows.end; ++i) {
    const int64_t own = i + a.base;
    const int64_t least = reading.upper ? own + 1 : a.base;
    const uint64_t width = reading.upper ? order - i - 1 : i;
    const T factor = mirror ? scaled(mirror_alpha, x[own]) : T(0);
    T sum = 0, diagonal = reading.unit ? x[own] : T(0);
    look_ahead(a.indices + a.starts[i], a.values + a.starts[i]);
    for (int64_t k = a.starts[i], end = a.ends[i]; k < end; ++k) {
      const int64_t j = a.indices[k];
      const T value = a.values[k];
      if (static_cast<uint64_t>(j - least) < width) [[likely]] {
        if constexpr (direct) sum += conjugate(value, reading.direct.conjugated) * x[j];
        if constexpr (mirror) y[j] += conjugate(value, reading.mirror.conjugated) * factor;
      } else if (j == own && reading.diagonal.exists) {
        diagonal += conjugate(value, reading.diagonal.conjugated) * x[j];
      }
    }
    y[own] += scaled(alpha, reading.direct.negated ? diagonal - sum : diagonal + sum);
  }
}

template <class T>
void spread(const Csr& a, Range rows, const Reading& reading, T alpha, const T* x, T* y) {
  with_index_type(a.wide, [&]<class Index>(Index) HWY_ATTR {
    const Rows<T, Index> typed(a);
    if (reading.whole) return spread_transposed(typed, rows, reading.mirror.conjugated, alpha, x, y);
    constexpr std::array kernels{
        spread_triangle<false, false, T, Index>, spread_triangle<true, false, T, Index>,
        spread_triangle<false, true, T, Index>, spread_triangle<true, true, T, Index>};
    kernels[(reading.direct.exists ? 1 : 0) + (reading.mirror.exists ? 2 : 0)](typed, a.rows, rows, reading,
                                                                               alpha, x, y);
  });
}

template <class Index>
HWY_INLINE void widen_to_hold(const Index* indices, int64_t count, Index& least, Index& most) {
  constexpr int width = vector_bytes / sizeof(Index);
  const hn::ScalableTag<Index> tag;
  if (count < width) {
    for (int64_t k = 0; k < count; ++k)
      least = std::min(least, indices[k]), most = std::max(most, indices[k]);
    return;
  }
  auto lows = hn::Set(tag, least), highs = hn::Set(tag, most);
  const auto take = [&](int64_t k) SHUNT_INLINED {
    const auto some = hn::LoadU(tag, indices + k);
    lows = hn::Min(lows, some);
    highs = hn::Max(highs, some);
  };
  for (int64_t k = 0; k < count - width; k += width) take(k);
  take(count - width);
  least = hn::GetLane(hn::MinOfLanes(tag, lows));
  most = hn::GetLane(hn::MaxOfLanes(tag, highs));
}

template <class T>
Range columns_in(const Csr& matrix, Range rows) {
  return with_index_type(matrix.wide, [&]<class Index>(Index) HWY_ATTR {
    const Rows<T, Index> a(matrix);
    Index least = std::numeric_limits<Index>::max(), most = -1;
    const int64_t step = a.adjoin(rows) ? rows.size() : 1;
    for (int64_t i = rows.begin; i < rows.end; i += step)
      widen_to_hold(a.indices + a.starts[i], a.ends[i + step - 1] - a.starts[i], least, most);
    return most < 0 ? Range{} : Range{least - a.base, most - a.base + 1};
  });
}

}  // namespace shunt::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
