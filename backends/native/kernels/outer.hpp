// gemm on one block as sums of outer products, with vectors down the columns of A and C.
#pragma once

#include "backends/native/kernels/tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// The block of an operand that is needed next, as `count` runs of elements that touch all its cache lines.
// While it lasts, each tile prefetches one run.
template <class T>
struct Ahead {
  Vector<const T> run{};
  int64_t step = 0, count = 0;

  static Ahead of(const Strided<T>& a, int64_t rows) {
    constexpr int64_t line = 64 / sizeof(T);
    return a.down == 1 ? Ahead{{a.data, a.across}, line, rows / line + 1} : Ahead{{a.data, 1}, a.down, rows};
  }
};

// Tiles of C in a row or in a column, with the distances from one to the next.
template <class T>
struct Strip {
  int64_t rows, tiles;
  const T* a;
  int64_t lda, a_step;
  const T* b;
  int64_t b_step;
  Matrix<T> c;
  int64_t c_step;
  T beta;
};

// `p` gives k, alpha, and how A and B are read. With `ahead`, the operands are not in the cache yet.
template <class AnyRows, int columns, bool far, class T = typename AnyRows::Element>
HWY_INLINE void multiply_tiles(const Product<T>& p, const Strip<T>& strip, Ahead<T>* ahead) {
  const auto rows = AnyRows::of(strip.rows);
  const T *a = strip.a, *b = strip.b;
  T* c = strip.c.data;
  for (int64_t left = strip.tiles; left > 0;
       --left, a += strip.a_step, b += strip.b_step, c += strip.c_step) {
    Tile<AnyRows, columns> tile;
    const Strided<T> some_b{b, p.b.down, p.b.across, p.b.conjugated};
    if constexpr (far) {
      // A short sum is over before its own tile of C could arrive.
      const T* wanted = p.k >= 64  ? c
                        : left > 3 ? c + 3 * strip.c_step
                                   : c + columns * strip.c.ld - (strip.tiles - 3) * strip.c_step;
      for (int j = 0; j < columns; ++j, wanted += strip.c.ld) {
        SHUNT_UNROLLED
        for (int byte = 0; byte < tile_vectors * vector_bytes + 32; byte += 64)
          __builtin_prefetch(
              reinterpret_cast<const char*>(wanted) + std::min(byte, tile_vectors * vector_bytes - 1), 1);
      }
    }
    if (far && ahead->count > 0) {
      tile.template multiply<far>(rows, p.k, a, strip.lda, p.a.conjugated, some_b, ahead->run);
      ahead->run.data += ahead->step;
      --ahead->count;
    } else {
      tile.multiply(rows, p.k, a, strip.lda, p.a.conjugated, some_b);
    }
    tile.update(rows, p.alpha, strip.beta, {c, strip.c.ld});
  }
}

template <class AnyRows, int columns, class T = typename AnyRows::Element>
void multiply_strip(const Product<T>& p, const Strip<T>& strip) {
  multiply_tiles<AnyRows, columns, false, T>(p, strip, nullptr);
}

template <class T>
HWY_NOINLINE void multiply_far_strip(const Product<T>& p, const Strip<T>& strip, Ahead<T>& ahead) {
  multiply_tiles<Rows<T, tile_vectors, lanes<T>>, tile_columns<T>, true>(p, strip, &ahead);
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

// For a whole rectangle in the L1 cache, where the calls themselves count. A is stored by columns.
template <class T>
HWY_INLINE void multiply_small(const Product<T>& p) {
  constexpr int64_t width = tile_columns<T>;
  const int64_t whole = static_cast<uint64_t>(p.n) / width, odd = p.n - whole * width;
  const auto run = [&](int64_t i, int64_t rows) SHUNT_INLINED {
    Strip<T> strip{rows,           whole,          p.a.data + i, p.a.across, 0, p.b.data, width * p.b.across,
                   p.c.from(i, 0), width * p.c.ld, p.beta};
    if (whole > 0) run_strip(p, width, strip);
    if (odd == 0) return;
    strip.tiles = 1;
    strip.b += whole * strip.b_step;
    strip.c.data += whole * strip.c_step;
    run_strip(p, odd, strip);
  };
  if (p.m <= tile_rows<T>) return run(0, p.m);
  for_each_tile<T>(p.m, run);
}

// Which operands are as packing.hpp leaves them. The others are read in place, A by columns.
struct Packed {
  bool a = false, b = false;
};

template <class T>
void multiply_outer(const Product<T>& p, Packed packed, Ahead<T> ahead = {}) {
  for (int64_t j = 0; j < p.n; j += tile_columns<T>) {
    const int64_t columns = std::min<int64_t>(tile_columns<T>, p.n - j);
    const T* b = p.b.data + j * (packed.b ? p.k : p.b.across);
    const auto run = [&](int64_t i, int64_t rows, int64_t tiles, Matrix<T> c, T beta) SHUNT_INLINED {
      const int64_t row_step = packed.a ? p.k : 1;
      const Strip<T> strip{
          rows, tiles, p.a.data + i * row_step, packed.a ? rows : p.a.across, rows * row_step, b, 0, c,
          rows, beta};
      if (rows == tile_rows<T> && columns == tile_columns<T>) return multiply_far_strip(p, strip, ahead);
      run_strip(p, columns, strip);
    };
    for_each_run_of_tiles<T>(p.m, [&](int64_t first, int64_t rows, int64_t tiles) SHUNT_INLINED {
      // The tiles from `begin` to `end` are near the diagonal. Those on one side of them are whole.
      const int64_t edge = j - first - p.diagonal;
      const int64_t begin = p.uplo == 0  ? tiles
                            : tiles == 1 ? 0
                                         : std::clamp<int64_t>(edge / tile_rows<T>, 0, tiles);
      const int64_t end = std::min(begin + 2, tiles);
      if (p.uplo != 'L' && begin > 0) run(first, rows, begin, p.c.from(first, j), p.beta);
      for (int64_t i = first + begin * rows; i < first + end * rows; i += rows)
        within_triangle(p, i, j, rows, columns,
                        [&](Matrix<T> c, T beta) SHUNT_INLINED { run(i, rows, 1, c, beta); });
      if (const int64_t i = first + end * rows; p.uplo == 'L' && end < tiles)
        run(i, rows, tiles - end, p.c.from(i, j), p.beta);
    });
  }
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
