// Products of compressed rows with a row-major X, whose rows fill the vectors.
#pragma once

#include "backends/sparse/kernels/lanes.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::sparse::HWY_NAMESPACE {

template <class T, class Index>
void typed_rows_by_rows(const Rows<T, Index> a, Range rows, bool conjugated, const Dense<T> dense) {
  const Factor<T> by_alpha = Factor<T>::of(dense.alpha), by_beta = Factor<T>::of(dense.beta);
  const bool overwrites = dense.beta == T(0);
  for (int64_t i = rows.begin; i < rows.end; ++i) {
    in_steps<4 * lanes<T>>(dense.vectors, [&]<int step>(int64_t first) SHUNT_INLINED {
      constexpr int width = std::min(step, lanes<T>), count = step / width;
      Vec<T> sums[count];
      SHUNT_UNROLLED
      for (int v = 0; v < count; ++v) sums[v] = zeros<T>();
      const T* const x = dense.x + first - a.base * dense.ldx;
      for (int64_t k = a.starts[i], end = a.ends[i]; k < end; ++k) {
        const auto by_value = Multiplier<T>::by(conjugate(a.values[k], conjugated));
        const T* const row = x + a.indices[k] * dense.ldx;
        SHUNT_UNROLLED
        for (int v = 0; v < count; ++v) sums[v] = by_value.times_plus(load<width>(row + v * width), sums[v]);
      }
      SHUNT_UNROLLED
      for (int v = 0; v < count; ++v) {
        T* const y = dense.y + i * dense.ldy + first + v * width;
        const Vec<T> term = by_alpha.times(sums[v]);
        store<width>(overwrites ? term : hn::Add(term, by_beta.times(load<width>(y))), y);
      }
    });
  }
}

template <class T>
void rows_by_rows(const Csr& a, Range rows, bool conjugated, const Dense<T>& dense) {
  with_index_type(a.wide, [&]<class Index>(Index)
                              HWY_ATTR { typed_rows_by_rows(Rows<T, Index>(a), rows, conjugated, dense); });
}

template <class T>
void add_row(int64_t n, T factor, const T* x, T* y) {
  const auto by_factor = Multiplier<T>::by(factor);
  in_steps<lanes<T>>(n, [&]<int width>(int64_t v) SHUNT_INLINED {
    store<width>(by_factor.times_plus(load<width>(x + v), load<width>(y + v)), y + v);
  });
}

template <class T>
void spread_by_rows(const Csr& a, const Reading& reading, const Dense<T>& dense) {
  with_index_type(a.wide, [&]<class Index>(Index) {
    for_each_entry(Rows<T, Index>(a), reading, {0, a.rows}, [&](int64_t i, int64_t j, T value) {
      add_row(dense.vectors, scaled(dense.alpha, value), dense.x + j * dense.ldx, dense.y + i * dense.ldy);
    });
  });
}

}  // namespace shunt::sparse::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
