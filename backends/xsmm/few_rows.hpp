// A scaled product of a few rows. A loop over so few costs more than the product, so each count has its code.
#pragma once

#include <array>
#include <cstring>
#include <utility>

#include "backends/plan.hpp"

namespace shunt {

inline constexpr int few_rows = 8, few_rows_most_columns = 128;

// Whole vectors only, since spare lanes could raise flags. Two floats would not fill one.
template <int rows, bool overwrites, class T>
[[gnu::target("avx2,fma"), gnu::always_inline]] inline void update_rows(T alpha, const T* product, T beta,
                                                                        char* column) {
  constexpr size_t bytes = rows * sizeof(T) >= 32 ? 32 : rows * sizeof(T) >= 16 ? 16 : sizeof(T);
  constexpr int lanes = bytes / sizeof(T);
  using Vector [[gnu::vector_size(bytes)]] = T;
  Vector sum, old;
  std::memcpy(&sum, product, bytes);
  sum *= alpha;
  if constexpr (!overwrites) {
    std::memcpy(&old, column, bytes);
    sum += beta * old;
  }
  std::memcpy(column, &sum, bytes);
  if constexpr (rows > lanes)
    update_rows<rows - lanes, overwrites>(alpha, product + lanes, beta, column + bytes);
}

// `bare` writes its product with a leading dimension of `rows`.
template <class T, int rows>
[[gnu::target("avx2,fma")]] void few_rows_product(const void* a, const void* b, void* c, BareProduct bare,
                                                  int64_t n, int64_t ldc, double alpha, double beta) {
  alignas(64) T product[rows * few_rows_most_columns];
  bare(a, b, product);
  const auto factor = static_cast<T>(alpha), old_factor = static_cast<T>(beta);
  const auto column = [=](int64_t j) { return static_cast<char*>(c) + j * ldc * sizeof(T); };
  if (beta == 0) {
    for (int64_t j = 0; j < n; ++j)
      update_rows<rows, true>(factor, product + j * rows, old_factor, column(j));
  } else {
    for (int64_t j = 0; j < n; ++j)
      update_rows<rows, false>(factor, product + j * rows, old_factor, column(j));
  }
}

// By the row count, less one.
template <class T>
inline constexpr auto few_rows_products = []<int... i>(std::integer_sequence<int, i...>) {
  return std::array<ScaledProduct, few_rows>{few_rows_product<T, i + 1>...};
}
(std::make_integer_sequence<int, few_rows>{});

}  // namespace shunt
