// Sums over the poles of a secular equation, and Sturm counts. Both run at the speed of the divider.
#pragma once

#include "backends/native/kernels/simd.hpp"
#include "backends/native/stages/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

using Doubles = Vec<double>;
inline constexpr int width_of_doubles = lanes<double>;

// From the root's own pole to the poles at `i`. Every kernel has to round it alike.
HWY_INLINE Doubles gaps_at(const Poles& poles, int64_t i, const Root& root) {
  const Doubles gaps = hn::Mul(hn::Sub(load<width_of_doubles>(poles.value + i), splat(root.value)),
                               hn::Add(load<width_of_doubles>(poles.addend + i), splat(root.addend)));
  // Or the compiler would fuse the product into some of its uses.
  return hn::Max(gaps, splat(std::numeric_limits<double>::lowest()));
}

inline PoleSums pole_sums(const Poles& poles, const Root& root) {
  const Doubles zero = zeros<double>();
  Doubles left = zero, left_slope = zero, right = zero, right_slope = zero;
  for (int64_t i = 0; i < poles.count; i += width_of_doubles) {
    const Doubles gaps = gaps_at(poles, i, root);
    const Doubles reciprocal = hn::Div(splat(1.0), hn::Sub(gaps, splat(root.offset)));
    const Doubles term = hn::Mul(load<width_of_doubles>(poles.weight + i), reciprocal);
    const Doubles left_term = hn::IfThenElseZero(hn::Lt(gaps, zero), term);
    const Doubles right_term = hn::IfThenElseZero(hn::Gt(gaps, zero), term);
    left = hn::Add(left, left_term), left_slope = hn::MulAdd(left_term, reciprocal, left_slope);
    right = hn::Add(right, right_term), right_slope = hn::MulAdd(right_term, reciprocal, right_slope);
  }
  return {sum_of<double>(left), sum_of<double>(left_slope), sum_of<double>(right),
          sum_of<double>(right_slope)};
}

// Root j is paired with pole j, so that the running product stays in range.
inline void exact_weights(const Poles& some, const Poles& all, const Root* roots, double* weights) {
  for (int64_t i = 0; i < some.count; i += width_of_doubles) {
    Doubles product = splat(1.0);
    for (int64_t j = 0; j < all.count; ++j) {
      const Doubles gaps = gaps_at(some, i, {all.value[j], all.addend[j], 0});
      const Doubles distances = hn::Sub(gaps_at(some, i, roots[j]), splat(roots[j].offset));
      product = hn::Mul(product,
                        hn::Div(distances, hn::IfThenElse(hn::Eq(gaps, zeros<double>()), splat(1.0), gaps)));
    }
    store<width_of_doubles>(hn::Abs(product), weights + i);
  }
}

inline double pole_terms(const Poles& poles, const Root& root, double* terms) {
  Doubles squares = zeros<double>();
  for (int64_t i = 0; i < poles.count; i += width_of_doubles) {
    const Doubles term = hn::Div(load<width_of_doubles>(poles.weight + i),
                                 hn::Sub(gaps_at(poles, i, root), splat(root.offset)));
    store<width_of_doubles>(term, terms + i);
    squares = hn::MulAdd(term, term, squares);
  }
  return sum_of<double>(squares);
}

template <class R>
void scaled_copy(int64_t n, double factor, const double* source, const double* factors, R* target) {
  const hn::Rebind<R, Tag<double>> narrow;
  for (int64_t i = 0; i < n; i += width_of_doubles) {
    Doubles some = hn::Mul(load<width_of_doubles>(source + i), splat(factor));
    if (factors != nullptr) some = hn::Mul(some, load<width_of_doubles>(factors + i));
    if constexpr (sizeof(R) == 4) {
      hn::StoreU(hn::DemoteTo(narrow, some), narrow, target + i);
    } else {
      hn::StoreU(some, narrow, target + i);
    }
  }
}

// Two vectors hide the latency of the division.
inline constexpr int sturm_vectors = 2;

template <class R>
void sturm_counts(int64_t n, const R* diagonal, const R* squares, R least_pivot, const R* points, R* counts) {
  Vec<R> pivots[sturm_vectors], sums[sturm_vectors];
  SHUNT_UNROLLED
  for (int v = 0; v < sturm_vectors; ++v) pivots[v] = splat(R(1)), sums[v] = zeros<R>();
  for (int64_t i = 0; i < n; ++i) {
    SHUNT_UNROLLED
    for (int v = 0; v < sturm_vectors; ++v) {
      const Vec<R> pivot = hn::Sub(hn::Sub(splat(diagonal[i]), hn::Div(splat(squares[i]), pivots[v])),
                                   load<lanes<R>>(points + v * lanes<R>));
      const auto negative = hn::Le(pivot, splat(least_pivot));
      pivots[v] = hn::IfThenElse(negative, hn::Min(pivot, splat(-least_pivot)), pivot);
      sums[v] = hn::Add(sums[v], hn::IfThenElseZero(negative, splat(R(1))));
    }
  }
  SHUNT_UNROLLED
  for (int v = 0; v < sturm_vectors; ++v) store<lanes<R>>(sums[v], counts + v * lanes<R>);
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
