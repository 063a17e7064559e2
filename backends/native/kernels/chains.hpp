// Chains of rotations and short reflectors. A tile of rows stays in registers from one step to the next.
#pragma once

#include "backends/native/kernels/tile.hpp"
#include "backends/native/stages/kernels.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

template <class AnyRows, Chain::Kind kind, class T = typename AnyRows::Element>
void apply_chain(int64_t row_count, Matrix<T> a, const Chain& chain, bool conjugates) {
  using R = RealOf<T>;
  constexpr bool reflects = kind == Chain::Kind::bulge && parts<T> == 1;
  const auto rows = AnyRows::of(row_count);
  const int64_t ld = a.ld * chain.direction;
  T* column = &a(0, chain.first_column);
  typename AnyRows::Column x, y, next;
  rows.read(column, x);
  if constexpr (reflects) rows.read(column + ld, y);
  const double* number = chain.numbers;
  for (int32_t left = chain.steps; left > 0; --left, column += ld, number += Chain::numbers_in_step(kind)) {
    rows.read(column + (reflects ? 2 : 1) * ld, next);
    const Vec<T> first = splat(static_cast<R>(number[0])), second = splat(static_cast<R>(number[1]));
    typename AnyRows::Column done;
    SHUNT_UNROLLED
    for (int v = 0; v < AnyRows::vectors; ++v) {
      if constexpr (reflects) {
        const Vec<T> sum = hn::Mul(splat(static_cast<R>(number[2])),
                                   hn::MulAdd(first, y[v], hn::MulAdd(second, next[v], x[v])));
        done[v] = hn::Sub(x[v], sum);
        x[v] = hn::NegMulAdd(first, sum, y[v]);
        y[v] = hn::NegMulAdd(second, sum, next[v]);
      } else {
        done[v] = hn::MulAdd(first, x[v], hn::Mul(second, next[v]));
        Vec<T> carried = hn::NegMulAdd(second, x[v], hn::Mul(first, next[v]));
        if constexpr (kind == Chain::Kind::bulge) {
          const Vec<T> crossed = hn::Xor(splat(static_cast<R>(number[2])), signs<T>(!conjugates, conjugates));
          done[v] = hn::MulAdd(crossed, swapped(next[v]), done[v]);
          carried = hn::MulAdd(crossed, swapped(x[v]), carried);
        }
        x[v] = carried;
      }
    }
    rows.write(done, column);
  }
  rows.write(x, column);
  if constexpr (reflects) rows.write(y, column + ld);
}

template <class T, size_t... I>
constexpr auto make_chain_kernels(std::index_sequence<I...>) {
  return std::array{&apply_chain<RowsOfKind<T, I / 2>, static_cast<Chain::Kind>(I % 2)>...};
}

template <class T>
void apply_chains(int64_t m, Matrix<T> a, std::span<const Chain> chains, bool conjugates) {
  static constexpr auto kernels = make_chain_kernels<T>(std::make_index_sequence<2 * row_kinds<T>>{});
  for_each_tile<T>(m, [&](int64_t i, int64_t rows) SHUNT_INLINED {
    const auto* both = &kernels[2 * kind_of<T>(rows)];
    for (const Chain& chain : chains)
      both[static_cast<int>(chain.kind)](rows, a.from(i, 0), chain, conjugates);
  });
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
