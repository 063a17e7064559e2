// One pass down a few columns at once. Levels 1 and 2 are made of these.
#pragma once

#include "backends/native/kernels/simd.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

template <class T, size_t count>
using Columns = std::array<const T*, count>;

// Eight sums keep two multiply-add units busy, and leave registers for the rest.
template <class T>
inline constexpr int most_columns = 8 / parts<T>;

template <size_t count, class T>
HWY_INLINE Columns<T, count> columns_from(const T* first, int64_t step) {
  Columns<T, count> columns;
  SHUNT_UNROLLED
  for (size_t g = 0; g < count; ++g) columns[g] = first + static_cast<int64_t>(g) * step;
  return columns;
}

// If `adds`, y += the columns times `factors`. If `dots`, returns the columns' products with x. Each
// conjugates the columns if its flag says so.
template <bool adds, bool dots, int most_turns = 4, class T, size_t count>
HWY_INLINE std::array<T, count> sweep(int64_t m, Columns<T, count> columns,
                                      const std::array<T, count>& factors, bool adds_conjugates, T* y,
                                      bool dots_conjugates, const T* x) {
  constexpr int turns = adds && dots ? 1 : std::max<int>(most_turns / count, 1);
  Multiplier<T> multipliers[count];
  DotSum<T> sums[count][turns];
  SHUNT_UNROLLED
  for (size_t g = 0; g < count; ++g) {
    multipliers[g] = Multiplier<T>::by(factors[g], adds_conjugates);
    SHUNT_UNROLLED
    for (int turn = 0; turn < turns; ++turn) sums[g][turn] = DotSum<T>::zero();
  }
  // Sums alone take the last few rows in one step, by a vector that overlaps the one before.
  const int64_t odd = !adds && lanes<T> > 2 && m > lanes<T> ? m & (lanes<T> - 1) : 0;
  if (odd != 0) {
    const Vec<T> counted = first_lanes<T>(lanes<T> - odd);
    const auto read = [&](const T* source) SHUNT_INLINED {
      return hn::AndNot(counted, load<lanes<T>>(source + m - lanes<T>));
    };
    const Vec<T> some_x = read(x);
    SHUNT_UNROLLED
    for (size_t g = 0; g < count; ++g) sums[g][turns - 1].add(read(columns[g]), some_x);
  }
  for_each_vector<T, turns>(m - odd, [&]<int width>(int64_t i, [[maybe_unused]] int turn) SHUNT_INLINED {
    const Vec<T> some_x = dots ? without_repeats<width, T>(load_once<width>(x + i)) : zeros<T>();
    // Two chains of sums. Complex ones take the two parts of the factors, and share one shuffle.
    constexpr bool two_chains = parts<T> == 2 ? count > 1 : count > 4;
    Vec<T> new_y = adds ? load<width>(y + i) : zeros<T>(), second = zeros<T>();
    SHUNT_UNROLLED
    for (size_t g = 0; g < count; ++g) {
      const Vec<T> column =
          parts<T> == 2 || (adds && dots) ? load_once<width>(columns[g] + i) : load<width>(columns[g] + i);
      if constexpr (dots) sums[g][turn].add(without_repeats<width, T>(column), some_x);
      if constexpr (adds && two_chains && parts<T> == 2) {
        new_y = hn::MulAdd(multipliers[g].straight, column, new_y);
        second = hn::MulAdd(swapped(multipliers[g].crossed), column, second);
      } else if constexpr (adds) {
        Vec<T>& chain = two_chains && g % 2 == 1 ? second : new_y;
        chain = multipliers[g].times_plus(column, chain);
      }
    }
    if constexpr (two_chains) new_y = hn::Add(new_y, parts<T> == 2 ? swapped(second) : second);
    if constexpr (adds) store<width>(new_y, y + i);
  });
  std::array<T, count> totals{};
  if constexpr (dots) {
    Vec<T> terms[count];
    SHUNT_UNROLLED
    for (size_t g = 0; g < count; ++g) {
      SHUNT_UNROLLED
      for (int half = turns / 2; half > 0; half /= 2) {
        SHUNT_UNROLLED
        for (int turn = 0; turn < half; ++turn) sums[g][turn].add(sums[g][turn + half]);
      }
      terms[g] = sums[g][0].terms(dots_conjugates);
    }
    constexpr size_t together = count % block_length<T> == 0 ? block_length<T> : 1;
    SHUNT_UNROLLED
    for (size_t g = 0; g < count; g += together) {
      if constexpr (together > 1) {
        store_sums(terms + g, &totals[g]);
      } else {
        totals[g] = sum_of<T>(terms[g]);
      }
    }
  }
  return totals;
}

template <class T, size_t count>
HWY_INLINE void add_columns(int64_t m, Columns<T, count> columns, const std::array<T, count>& factors, T* y,
                            bool conjugates = false) {
  sweep<true, false, 4, T>(m, columns, factors, conjugates, y, false, nullptr);
}

template <int most_turns = 4, class T, size_t count>
HWY_INLINE std::array<T, count> dot_columns(int64_t m, Columns<T, count> columns, const T* x,
                                            bool conjugates) {
  return sweep<false, true, most_turns, T>(m, columns, {}, false, nullptr, conjugates, x);
}

template <class T>
HWY_INLINE void copy_column(int64_t m, const T* source, T* target) {
  for_each_vector<T, 4>(
      m, [&]<int width>(int64_t i, int) SHUNT_INLINED { store<width>(load<width>(source + i), target + i); });
}

template <class T>
HWY_INLINE void scale_column(int64_t m, T factor, T* x) {
  const auto multiplier = Multiplier<T>::by(factor);
  for_each_vector<T, 4>(m, [&]<int width>(int64_t i, int) SHUNT_INLINED {
    store<width>(multiplier.times(load_once<width>(x + i)), x + i);
  });
}

// y = x + beta y.
template <class T>
HWY_INLINE void scale_and_add(int64_t m, const T* x, T beta, T* y) {
  const auto multiplier = Multiplier<T>::by(beta);
  for_each_vector<T, 1>(m, [&]<int width>(int64_t i, int) SHUNT_INLINED {
    store<width>(multiplier.times_plus(load<width>(y + i), load<width>(x + i)), y + i);
  });
}

template <class T>
void apply_beta(int64_t m, T beta, T* y) {
  if (beta == T(0)) {
    for_each_vector<T, 4>(m,
                          [&]<int width>(int64_t i, int) SHUNT_INLINED { store<width>(zeros<T>(), y + i); });
  } else if (std::imag(beta) != 0) {
    scale_column(m, beta, y);
  } else if (beta != T(1)) {
    scale_column(m * parts<T>, std::real(beta), reinterpret_cast<RealOf<T>*>(y));
  }
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
