// gemm of any shape: picks the kind of tile, the blocks, and what is worth packing.
#pragma once

#include "backends/native/kernels/general.hpp"
#include "backends/native/kernels/inner.hpp"
#include "backends/native/kernels/outer.hpp"
#include "backends/native/kernels/packing.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// A block of A that stays in the L1 cache beside a strip of B, and one that stays in the L2 cache. Processors
// with AVX2 alone have 256 or 512 KB of that, and the others at least twice as much.
inline constexpr int64_t l1_block_bytes = 20 << 10;
inline constexpr int64_t l2_block_bytes = registers == 16 ? 192 << 10 : 384 << 10;
inline constexpr int64_t packed_b_bytes = 1 << 20;
// The hardware prefetcher follows about this many columns of a large matrix at once.
inline constexpr int64_t most_streams = 16;

// The length of equal blocks that cover `size`: a multiple of `grain`, and no more than `most` if it can be.
constexpr int64_t block_for(int64_t size, int64_t most, int64_t grain = 1) {
  if (size <= most) return size;
  most = std::max(most / grain, int64_t{1}) * grain;
  const int64_t blocks = (size + most - 1) / most;
  return ((size + blocks - 1) / blocks + grain - 1) / grain * grain;
}

// Calls `visit` with the parts of `p` of up to `step` rows, leaving out rows that its triangle lacks.
template <class T, class Visit>
HWY_INLINE void in_row_blocks(const Product<T>& p, int64_t step, Visit visit) {
  const int64_t end = p.uplo == 'U' ? std::min(p.m, p.n - p.diagonal) : p.m;
  for (int64_t i = p.uplo == 'L' ? std::max<int64_t>(-p.diagonal, 0) : 0; i < end; i += step) {
    Product<T> block = p.rows(i, std::min(step, end - i));
    if (p.uplo == 'L') block.n = std::min(block.n, block.m + block.diagonal);
    visit(block);
  }
}

template <class T>
HWY_NOINLINE void gemm_by_inner_products(const Product<T>& p) {
  constexpr int64_t size = sizeof(T);
  const int64_t depth = block_for(p.k, l1_block_bytes / size / tile_columns<T>, lanes<T>);
  const int64_t height = block_for(p.m, l2_block_bytes / size / depth, tile_vectors);
  for (int64_t l = 0, terms = 0; l < p.k; l += terms) {
    terms = p.k - l < depth + lanes<T> ? p.k - l : depth;
    in_row_blocks(p.terms(l, terms), height, multiply_inner<T>);
  }
}

struct Blocking {
  Packed packed;
  int64_t rows, columns, terms;
};

template <class T>
Blocking blocking_for(const Product<T>& p, int64_t room) {
  constexpr int64_t size = sizeof(T);
  const auto conflicts = [](int64_t ld) { return ld * size % 1024 == 0; };
  const bool a_is_large = p.m * p.k * size > l2_block_bytes;
  const bool b_is_large = p.k * p.n * size > l2_block_bytes;
  Packed packed;
  packed.a = p.a.down != 1 || p.n >= (conflicts(p.a.across) ? 4 : 12) * tile_columns<T>;
  packed.b = p.b.down != 1 && p.m > 4 * tile_rows<T> && p.k > most_streams &&
             (b_is_large || conflicts(p.b.down)) && room * size == Scratch::most_bytes;

  int64_t terms = 2048 / size * (sizeof(RealOf<T>) == 4 ? 1 : parts<T>);
  if (!packed.a && a_is_large) terms = 2 * most_streams;
  if (p.b.down != 1 && !packed.b && b_is_large) terms = 2 * most_streams;
  if (p.b.down == 1 && p.m <= 2 * tile_rows<T>) terms *= 4;
  terms = block_for(p.k, packed.a ? std::min(terms, room / tile_rows<T>) : terms);

  const int64_t a_room =
      std::min((packed.a ? l2_block_bytes : l1_block_bytes) / size, packed.a ? room : INT64_MAX);
  return {packed, block_for(p.m, a_room / terms, tile_rows<T>),
          packed.b ? block_for(p.n, packed_b_bytes / size / terms, tile_columns<T>) : p.n, terms};
}

template <class T>
HWY_NOINLINE void gemm_by_blocks(const Product<T>& p) {
  constexpr int64_t size = sizeof(T);
  Blocking blocking = blocking_for(p, Scratch::most_bytes / size);
  Scratch scratch(blocking.packed.b   ? Scratch::most_bytes
                  : blocking.packed.a ? blocking.rows * blocking.terms * size
                                      : 0);
  if (scratch.size<T>() * size < Scratch::most_bytes) blocking = blocking_for(p, scratch.size<T>());
  T* const packed_a = scratch.data<T>();
  for (int64_t j = 0; j < p.n; j += blocking.columns) {
    const Product<T> columns = p.columns(j, std::min(blocking.columns, p.n - j));
    for (int64_t l = 0; l < p.k; l += blocking.terms) {
      Product<T> panel = columns.terms(l, std::min(blocking.terms, p.k - l));
      if (blocking.packed.b) {
        T* const packed_b = packed_a + l2_block_bytes / size;
        pack_b(panel.k, panel.n, panel.b, packed_b);
        panel.b = {packed_b, tile_columns<T>, 1, p.b.conjugated};
      }
      in_row_blocks(panel, blocking.rows, [&](Product<T>& block) SHUNT_INLINED {
        if (blocking.packed.a) {
          pack_a(block.m, block.k, block.a, packed_a);
          block.a.data = packed_a;
        }
        multiply_outer(block, blocking.packed);
      });
    }
  }
}

template <class T>
HWY_NOINLINE void gemm_without_terms(const Product<T>& p) {
  for (int64_t j = 0; j < p.n; ++j) {
    const int64_t begin = p.uplo == 'L' ? std::clamp<int64_t>(j - p.diagonal, 0, p.m) : 0;
    const int64_t end = p.uplo == 'U' ? std::clamp<int64_t>(j - p.diagonal + 1, 0, p.m) : p.m;
    apply_beta(end - begin, p.beta, &p.c(begin, j));
  }
}

// An inner product ends in a sum across its vector, which costs as much as transposing four elements of A.
template <class T>
bool suits_inner_products(const Product<T>& p) {
  if (p.a.across != 1 || p.b.down != 1 || p.k < lanes<T>) return false;
  const int64_t depth = std::min<int64_t>(p.k, l1_block_bytes / sizeof(T) / tile_columns<T>);
  return depth >= 6 * p.n || (p.m < 2 * lanes<T> && p.k >= 8 * lanes<T>);
}

template <class T>
void gemm(const Product<T>& p) {
  constexpr int64_t size = sizeof(T);
  if (p.m == 0 || p.n == 0) return;
  if (p.k == 0) return gemm_without_terms(p);
  const bool a_is_small = p.m * p.k * size <= l1_block_bytes;
  if (p.uplo == 0 && p.n == 1 && !p.b.conjugated && p.k > 8)
    return gemv<T>(p.m, p.k, p.alpha, p.a, {p.b.data, p.b.down}, p.beta, {p.c.data, 1});
  if (p.uplo == 0 && p.m == 1 && !p.a.conjugated && p.k > 8)
    return gemv<T>(p.n, p.k, p.alpha, p.b.transposed(), {p.a.data, p.a.across}, p.beta, {p.c.data, p.c.ld});
  if (p.a.down == 1 && a_is_small &&
      (p.b.down == 1 || p.k <= 2 * most_streams || p.k * p.n * size <= l2_block_bytes))
    return multiply_outer(p, {});
  (suits_inner_products(p) ? gemm_by_inner_products<T> : gemm_by_blocks<T>)(p);
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
