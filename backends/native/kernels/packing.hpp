// Copies of operands in the order in which the tiles read them. Nothing is conjugated or scaled.
#pragma once

#include "backends/native/kernels/columns.hpp"
#include "backends/native/kernels/tile.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// A vector of the 16-byte blocks that lie `step` apart.
template <class D, class T>
HWY_INLINE hn::Vec<D> load_blocks(const T* first, int64_t step) {
  constexpr int blocks = sizeof(hn::Vec<D>) / 16;
  if constexpr (blocks == 1) {
    return hn::LoadU(D(), reals(first));
  } else {
    return hn::Combine(D(), load_blocks<hn::Half<D>>(first + blocks / 2 * step, step),
                       load_blocks<hn::Half<D>>(first, step));
  }
}

// The piece of `target` that is one vector tall and one block wide.
template <class D, class T>
HWY_INLINE void transpose_piece(const T* source, int64_t ld, Matrix<T> target) {
  constexpr int width = block_length<T>;
  hn::Vec<D> rows[width];
  SHUNT_UNROLLED
  for (int i = 0; i < width; ++i) rows[i] = load_blocks<D>(source + i * ld, width * ld);
  if constexpr (width == 2) interleave<double>(rows[0], rows[1]);
  if constexpr (width == 4) {
    interleave<float>(rows[0], rows[1]);
    interleave<float>(rows[2], rows[3]);
    interleave<double>(rows[0], rows[2]);
    interleave<double>(rows[1], rows[3]);
    std::swap(rows[1], rows[2]);
  }
  SHUNT_UNROLLED
  for (int j = 0; j < width; ++j) hn::StoreU(rows[j], D(), reinterpret_cast<RealOf<T>*>(&target(0, j)));
}

// target(i, j) = source[j + i * ld], with `target` m by n. The last pieces overlap.
template <class T, class D = Tag<T>>
void transpose(int64_t m, int64_t n, const T* source, int64_t ld, Matrix<T> target) {
  constexpr int64_t height = sizeof(hn::Vec<D>) / sizeof(T), width = block_length<T>;
  if (m >= height && n >= width) {
    for (int64_t next = 0; next < m; next += height) {
      const int64_t i = std::min(next, m - height);
      for (int64_t j = 0; j < n - width; j += width)
        transpose_piece<D>(source + j + i * ld, ld, target.from(i, j));
      transpose_piece<D>(source + n - width + i * ld, ld, target.from(i, n - width));
    }
  } else if constexpr (height > width) {
    transpose<T, hn::Half<D>>(m, n, source, ld, target);
  } else {
    for (int64_t i = 0; i < m; ++i) {
      for (int64_t j = 0; j < n; ++j) target(i, j) = source[j + i * ld];
    }
  }
}

// Each tile of rows becomes a matrix of its own with no gaps, at `k` times its first row.
template <class T>
void pack_a(int64_t m, int64_t k, const Strided<T> a, T* packed) {
  if (a.down != 1) {
    for_each_tile<T>(m, [&](int64_t i, int64_t rows) HWY_ATTR {
      transpose<T>(rows, k, a.address(i, 0), a.down, {packed + i * k, rows});
    });
    return;
  }
  // A few columns at a time, so that both the reads and the writes come in runs.
  constexpr int64_t together = 8;
  for (int64_t first = 0; first < k; first += together) {
    const int64_t end = std::min(first + together, k);
    for_each_tile<T>(m, [&](int64_t i, int64_t rows) SHUNT_INLINED {
      for (int64_t l = first; l < end; ++l) {
        if (rows == tile_rows<T>) {
          copy_column(tile_rows<T>, a.data + i + l * a.across, packed + i * k + l * tile_rows<T>);
        } else {
          copy_column(rows, a.data + i + l * a.across, packed + i * k + l * rows);
        }
      }
    });
  }
}

// For a B that is stored by rows. Each strip of columns lies at `k` times its first one, in rows that are
// a whole tile wide.
template <class T>
void pack_b(int64_t k, int64_t n, const Strided<T> b, T* packed) {
  constexpr int64_t width = tile_columns<T>, together = 8;
  for (int64_t first = 0; first < k; first += together) {
    const int64_t end = std::min(first + together, k);
    for (int64_t j = 0; j < n; j += width) {
      for (int64_t l = first; l < end; ++l) {
        if (j + width <= n) {
          copy_column(width, b.data + j + l * b.down, packed + j * k + l * width);
        } else {
          copy_column(n - j, b.data + j + l * b.down, packed + j * k + l * width);
        }
      }
    }
  }
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
