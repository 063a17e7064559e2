// The 1-norm of a matrix that is known only by its products, by the method of Hager and Higham. It takes the
// same steps as LAPACK, so the estimates agree within rounding.
#pragma once

#include <cmath>
#include <limits>
#include <optional>
#include <utility>

#include "backends/native/stages/own_memory.hpp"

namespace shunt::native {

// `multiply(adjoint)` overwrites `x` with its product by the matrix, or by its adjoint. `signs` is room for n
// elements more. Nothing if a product is so large that LAPACK would have scaled it, or so small that it has
// lost digits.
template <class T, class Multiply, class R = RealOf<T>>
std::optional<R> estimate_norm(int64_t n, T* x, T* signs, const Multiply& multiply) {
  constexpr int most_steps = 4;
  const R least = std::sqrt(std::numeric_limits<R>::min());
  // Within that range, no square overflows.
  const auto modulus = [](T value) { return parts<T> == 1 ? size_of(value) : std::sqrt(std::norm(value)); };
  bool is_safe = true;
  const auto norm_after = [&](bool adjoint) {
    if (is_safe) multiply(adjoint);
    R sum = 0;
    for (int64_t i = 0; i < n; ++i) sum += modulus(x[i]);
    is_safe = is_safe && sum > least / std::numeric_limits<R>::epsilon() && sum < 1 / least;
    return sum;
  };
  // False if they are those of the last step.
  const auto take_signs = [&] {
    bool are_new = parts<T> == 2;
    for (int64_t i = 0; i < n; ++i) {
      if constexpr (parts<T> == 1) {
        x[i] = x[i] >= 0 ? 1 : -1;
      } else {
        const R size = size_of(x[i]) > 2 * least ? modulus(x[i]) : std::abs(x[i]);
        x[i] = size > std::numeric_limits<R>::min() ? x[i] / size : 1;
      }
      are_new |= std::exchange(signs[i], x[i]) != x[i];
    }
    return are_new;
  };
  const auto steepest = [&] {
    norm_after(true);
    return std::ranges::max_element(x, x + n, {}, [](T value) { return std::norm(value); }) - x;
  };

  std::fill_n(x, n, T(1 / static_cast<R>(n)));
  clear(n, signs);
  R estimate = norm_after(false);
  take_signs();
  int64_t column = steepest();
  for (int step = 0; step < most_steps && is_safe; ++step) {
    clear(n, x), x[column] = 1;
    const R before = std::exchange(estimate, norm_after(false));
    if (!take_signs() || estimate <= before) break;
    const int64_t last = std::exchange(column, steepest());
    if ((parts<T> == 1 ? std::real(x[last]) : modulus(x[last])) == modulus(x[column])) break;
  }
  for (int64_t i = 0; i < n; ++i)
    x[i] = (i % 2 == 0 ? 1 : -1) * (1 + static_cast<R>(i) / static_cast<R>(n - 1));
  estimate = std::max(estimate, 2 * norm_after(false) / static_cast<R>(3 * n));
  return is_safe ? std::optional(estimate) : std::nullopt;
}

}  // namespace shunt::native
