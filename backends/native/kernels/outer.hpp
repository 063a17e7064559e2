// gemm on one block as sums of outer products, with vectors down the columns of A and C.
#pragma once

#include "backends/native/kernels/tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// Tiles of C, one under another.
template <class T>
struct Strip {
  int64_t rows, tiles;
  const T* a;
  int64_t lda, a_step;  // to the next tile
  const T* b;
  Matrix<T> c;
  T beta;
};

// `p` gives k, alpha, and how A and B are read.
template <class AnyRows, int columns, class T = typename AnyRows::Element>
void multiply_strip(const Product<T>& p, const Strip<T>& strip) {
  const auto rows = AnyRows::of(strip.rows);
  for (int64_t index = 0; index < strip.tiles; ++index) {
    const Matrix<T> c = strip.c.from(index * strip.rows, 0);
    if constexpr (AnyRows::vectors * vector_bytes > 32) {
      SHUNT_UNROLLED
      for (int j = 0; j < columns; ++j) {
        SHUNT_UNROLLED
        for (int v = 0; v < AnyRows::vectors; ++v) __builtin_prefetch(&c(rows.offset(v), j), 1);
      }
    }
    Tile<AnyRows, columns> tile;
    tile.multiply(rows, p.k, strip.a + index * strip.a_step, strip.lda, p.a.conjugated,
                  {strip.b, p.b.down, p.b.across, p.b.conjugated});
    if (p.alpha != T(1)) tile.scale(p.alpha);
    if (strip.beta != T(0)) tile.add(rows, strip.beta, c);
    tile.write(rows, c);
  }
}

template <class T, size_t... I>
constexpr auto make_strip_kernels(std::index_sequence<I...>) {
  return std::array{&multiply_strip<RowsOfKind<T, I / tile_columns<T>>, I % tile_columns<T> + 1>...};
}

template <class T>
HWY_INLINE void run_strip(const Product<T>& p, int64_t columns, const Strip<T>& strip) {
  static constexpr auto kernels =
      make_strip_kernels<T>(std::make_index_sequence<row_kinds<T> * tile_columns<T>>{});
  kernels[kind_of<T>(strip.rows) * tile_columns<T> + columns - 1](p, strip);
}

// Which operands are as packing.hpp leaves them. The others are read in place, A by columns.
struct Packed {
  bool a = false, b = false;
};

template <class T>
void multiply_outer(const Product<T>& p, Packed packed) {
  for (int64_t j = 0; j < p.n; j += tile_columns<T>) {
    const int64_t columns = std::min<int64_t>(tile_columns<T>, p.n - j);
    const T* b = p.b.data + j * (packed.b ? p.k : p.b.across);
    const auto run = [&](int64_t i, int64_t rows, int64_t tiles, Matrix<T> c, T beta) SHUNT_INLINED {
      const int64_t row_step = packed.a ? p.k : 1;
      run_strip(
          p, columns,
          {rows, tiles, p.a.data + i * row_step, packed.a ? rows : p.a.across, rows * row_step, b, c, beta});
    };
    if (p.uplo == 0) {
      for_each_run_of_tiles<T>(p.m, [&](int64_t i, int64_t rows, int64_t tiles)
                                        SHUNT_INLINED { run(i, rows, tiles, p.c.from(i, j), p.beta); });
    } else {
      for_each_tile<T>(p.m, [&](int64_t i, int64_t rows) SHUNT_INLINED {
        within_triangle(p, i, j, rows, columns,
                        [&](Matrix<T> c, T beta) SHUNT_INLINED { run(i, rows, 1, c, beta); });
      });
    }
  }
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
