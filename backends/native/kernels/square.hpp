// BLAS level 2 on one triangle of a matrix, full or packed. Symmetric means Hermitian in c and z.
#pragma once

#include "backends/native/kernels/columns.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// `count` neighbouring columns: a small triangle on the diagonal, and a rectangle above or below it.
template <class T, int count>
struct Band {
  Columns<T, count> block;
  Columns<T, count> rest;
  int64_t first_row, rows;  // of the rectangle

  HWY_INLINE Band(const Triangle<T>& a, int64_t j)
      : first_row(a.upper ? 0 : j + count), rows(a.upper ? j : a.order - j - count) {
    SHUNT_UNROLLED
    for (int g = 0; g < count; ++g) {
      block[g] = a.column(j + g) + j;
      rest[g] = block[g] + (first_row - j);
    }
  }

  HWY_INLINE T operator()(int i, int g) const { return block[g][i]; }
};

template <class T, int count>
HWY_INLINE std::array<T, count> elements_at(const T* first) {
  std::array<T, count> elements;
  SHUNT_UNROLLED
  for (int g = 0; g < count; ++g) elements[g] = first[g];
  return elements;
}

template <class T>
void symv(const Triangle<T>& stored, int64_t begin, int64_t end, T alpha, const T* x, T* y) {
  const Triangle<T> a = stored;
  constexpr int most = registers == 16 && parts<T> == 2 ? 2 : 4;
  in_steps<most>(end - begin, [&]<int count>(int64_t offset) SHUNT_INLINED {
    const int64_t j = begin + offset;
    const Band<T, count> band(a, j);
    const auto near_x = elements_at<T, count>(x + j);
    std::array<T, count> factors;
    SHUNT_UNROLLED
    for (int g = 0; g < count; ++g) factors[g] = alpha * near_x[g];
    auto sums =
        sweep<true, true>(band.rows, band.rest, factors, false, y + band.first_row, true, x + band.first_row);
    SHUNT_UNROLLED
    for (int g = 0; g < count; ++g) {
      sums[g] += std::real(band(g, g)) * near_x[g];
      SHUNT_UNROLLED
      for (int i = 0; i < g; ++i) {
        const T above = a.upper ? band(i, g) : conjugate(band(g, i));
        sums[i] += above * near_x[g];
        sums[g] += conjugate(above) * near_x[i];
      }
    }
    SHUNT_UNROLLED
    for (int g = 0; g < count; ++g) y[j + g] += alpha * sums[g];
  });
}

template <class T>
void syr(const Triangle<T>& stored, int64_t begin, int64_t end, T alpha, const T* x, const T* y) {
  const Triangle<T> a = stored;
  for (int64_t j = begin; j < end; ++j) {
    T* column = a.column(j);
    const int64_t first = a.upper ? 0 : j, rows = a.upper ? j + 1 : a.order - j;
    if (y == nullptr) {
      add_columns<T, 1>(rows, {x + first}, {std::real(alpha) * conjugate(x[j])}, column + first);
    } else {
      add_columns<T, 2>(rows, {x + first, y + first}, {alpha * conjugate(y[j]), conjugate(alpha * x[j])},
                        column + first);
    }
    if constexpr (parts<T> == 2) column[j].imag(0);
  }
}

// Applies the small triangle of a band, or its inverse, to `x`. `lower` describes op(A).
template <bool inverse, bool lower, bool transposes, class T, int count>
HWY_INLINE void apply_block(const Band<T, count>& band, bool conjugates, bool unit,
                            std::array<T, static_cast<size_t>(count)>& x) {
  const auto entry = [&](int i, int g) SHUNT_INLINED {
    return transposes ? conjugate(band(g, i), conjugates) : band(i, g);
  };
  SHUNT_UNROLLED
  for (int step = 0; step < count; ++step) {
    const int i = lower == inverse ? step : count - 1 - step;
    if (!inverse && !unit) x[i] *= entry(i, i);
    SHUNT_UNROLLED
    for (int far = count - 1; far > 0; --far) {
      const int g = lower ? i - far : i + far;
      if (g >= 0 && g < count) x[i] += (inverse ? -x[g] : x[g]) * entry(i, g);
    }
    if (inverse && !unit) x[i] /= entry(i, i);
  }
}

// A solve starts where op(A) has its shortest row, and a product at the other end.
template <class T, bool inverse, bool upper, bool transposes>
void walk_triangle(const Triangle<T>& stored, bool conjugates, bool unit, T* x) {
  const Triangle<T> a{stored.data, stored.order, stored.ld, upper};
  constexpr bool lower = upper == transposes;
  in_steps<4 / parts<T>>(a.order, [&]<int count>(int64_t done) SHUNT_INLINED {
    const int64_t j = lower == inverse ? done : a.order - done - count;
    const Band<T, count> band(a, j);
    auto near_x = elements_at<T, count>(x + j);
    auto factors = near_x;
    std::array<T, count> sums{};
    if constexpr (transposes) sums = dot_columns(band.rows, band.rest, x + band.first_row, conjugates);
    SHUNT_UNROLLED
    for (int g = 0; g < count; ++g) {
      if (inverse && transposes) near_x[g] -= sums[g];
    }
    apply_block<inverse, lower, transposes>(band, conjugates, unit, near_x);
    SHUNT_UNROLLED
    for (int g = 0; g < count; ++g) {
      x[j + g] = !inverse && transposes ? near_x[g] + sums[g] : near_x[g];
      if (inverse) factors[g] = -near_x[g];
    }
    if constexpr (!transposes) add_columns(band.rows, band.rest, factors, x + band.first_row);
  });
}

template <class T, bool inverse>
void triangle_on_vector(const Triangle<T>& a, char trans, bool unit, T* x) {
  const auto walk =
      trans == 'N'
          ? (a.upper ? walk_triangle<T, inverse, true, false> : walk_triangle<T, inverse, false, false>)
          : (a.upper ? walk_triangle<T, inverse, true, true> : walk_triangle<T, inverse, false, true>);
  walk(a, trans == 'C', unit, x);
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
