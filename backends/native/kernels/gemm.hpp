// gemm of any shape: picks the kind of tile, the blocks, and what is worth packing.
#pragma once

#include "backends/native/cache.hpp"
#include "backends/native/kernels/general.hpp"
#include "backends/native/kernels/inner.hpp"
#include "backends/native/kernels/outer.hpp"
#include "backends/native/kernels/packing.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// A block of A that stays in the L1 cache beside a strip of B.
inline constexpr int64_t l1_block_bytes = 20 << 10;
inline constexpr int64_t packed_b_bytes = 1 << 20;
// Of a block, so that a strip of B takes at most 12 KB of the L1 cache.
inline constexpr int64_t column_of_b_bytes = 2048;
// The hardware prefetcher follows about this many columns of a large matrix at once.
inline constexpr int64_t most_streams = 16;

// The length of equal blocks that cover `size`: a multiple of `grain`, and no more than `most` if it can be.
constexpr int64_t block_for(int64_t size, int64_t most, int64_t grain = 1) {
  if (size <= most) return size;
  most = std::max(most / grain, int64_t{1}) * grain;
  const int64_t blocks = (size + most - 1) / most;
  return ((size + blocks - 1) / blocks + grain - 1) / grain * grain;
}

// Calls `visit(block, next)` for the blocks of `p`, rows first, leaving out what its triangle lacks. The last
// block is its own next. Only the last blocks can have more than `terms` terms, by less than `grain`.
template <class T, class Visit>
HWY_INLINE void in_blocks(const Product<T>& p, int64_t rows, int64_t terms, int64_t grain, Visit visit) {
  const int64_t begin = p.uplo == 'L' ? std::max<int64_t>(-p.diagonal, 0) : 0;
  const int64_t end = p.uplo == 'U' ? std::min(p.m, p.n - p.diagonal) : p.m;
  const auto block_at = [&](int64_t i, int64_t l) SHUNT_INLINED {
    Product<T> block = p.terms(l, p.k - l < terms + grain ? p.k - l : terms).rows(i, std::min(rows, end - i));
    if (p.uplo == 'L') block.n = std::min(block.n, block.m + block.diagonal);
    return block;
  };
  Product<T> next = block_at(begin, 0);
  for (int64_t i = begin, l = 0; begin < end && l < p.k;) {
    const Product<T> block = next;
    const bool starts_panel = i == begin;
    i += rows;
    if (i >= end) i = begin, l += block.k;
    if (l < p.k) next = block_at(i, l);
    visit(block, next, starts_panel);
  }
}

template <class T>
inline constexpr int64_t inner_terms = (12 << 10) / sizeof(T) / tile_columns<T>*(registers == 16 ? 1 : 2);

template <class T>
HWY_NOINLINE void gemm_by_inner_products(const Product<T>& p) {
  const int64_t terms = block_for(p.k, inner_terms<T>, 2 * lanes<T>);
  const int64_t rows = block_for(p.m, l2_block_bytes() / 2 / sizeof(T) / terms, tile_vectors);
  in_blocks(p, rows, terms, lanes<T>,
            [](const Product<T>& block, const Product<T>&, bool) SHUNT_INLINED { multiply_inner(block); });
}

struct Blocking {
  Packed packed;
  int64_t rows, columns, terms;
};

template <class T>
Blocking blocking_for(const Product<T>& p, int64_t room) {
  constexpr int64_t size = sizeof(T);
  // Such columns fall in few sets of the L1 cache, so packing pays after fewer strips of B.
  const auto conflicts = [](int64_t ld) { return ld * size % 1024 == 0; };
  const bool a_is_large = p.m * p.k * size > l2_block_bytes();
  const bool b_is_large = p.k * p.n * size > l2_block_bytes();
  Packed packed;
  packed.a = p.a.down != 1 || p.n >= (conflicts(p.a.across) ? 4 : 12) * tile_columns<T>;
  packed.b = p.b.down != 1 && p.m > 4 * tile_rows<T> && p.k > most_streams &&
             (b_is_large || conflicts(p.b.down)) && room * size == Scratch::most_bytes;

  int64_t terms = column_of_b_bytes / size * (sizeof(RealOf<T>) == 4 ? 1 : parts<T>);
  // A large A is streamed a few columns at a time. With AVX-512 a tile is four cache lines tall, and
  // prefetching the next one is 12% faster on Zen 5.
  if (!packed.a && a_is_large && vector_bytes < 64)
    terms = std::clamp(l1_block_bytes / size / p.m, 2 * most_streams, terms);
  if (p.b.down != 1 && !packed.b && b_is_large)
    terms = std::clamp(l1_block_bytes / size / p.n, 2 * most_streams, terms);
  if (p.b.down == 1 && p.m <= 2 * tile_rows<T>) terms *= 4;
  terms = block_for(p.k, packed.a ? std::min(terms, room / tile_rows<T>) : terms);

  const int64_t a_room =
      std::min((packed.a ? l2_block_bytes() : l1_block_bytes) / size, packed.a ? room : INT64_MAX);
  return {packed, block_for(p.m, a_room / terms, tile_rows<T>),
          packed.b ? block_for(p.n, packed_b_bytes / size / terms, tile_columns<T>) : p.n, terms};
}

// Whether the next block of A is prefetched. With many columns, waiting for it costs little, and it would
// only crowd the cache.
template <class T>
bool is_far(const Product<T>& p, const Blocking& blocking) {
  return p.n <= 32 * tile_columns<T> &&
         (!blocking.packed.a || p.m * p.k * static_cast<int64_t>(sizeof(T)) > l2_block_bytes());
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
  T* const packed_b = packed_a + (blocking.packed.b ? l2_block_bytes() / size : 0);
  const bool far = is_far(p, blocking);
  for (int64_t j = 0; j < p.n; j += blocking.columns) {
    const Product<T> columns = p.columns(j, std::min(blocking.columns, p.n - j));
    in_blocks(columns, blocking.rows, blocking.terms, 1,
              [&](Product<T> block, const Product<T>& next, bool starts_panel) SHUNT_INLINED {
                const auto ahead =
                    next.a.data != block.a.data && far ? Ahead<T>::of(next.a, next.m) : Ahead<T>{};
                if (blocking.packed.b) {
                  if (starts_panel) pack_b(block.k, columns.n, block.b, packed_b);
                  block.b = {packed_b, tile_columns<T>, 1, p.b.conjugated};
                }
                if (blocking.packed.a) {
                  pack_a(block.m, block.k, block.a, packed_a);
                  block.a.data = packed_a;
                }
                multiply_outer(block, blocking.packed, ahead);
              });
  }
}

template <class T>
void gemm_packed(const Product<T>& given, bool packed_b, int64_t ahead) {
  static_assert(packing_grain % tile_columns<T> == 0);
  Product<T> p = given;
  if (packed_b) p.b = {p.b.data, tile_columns<T>, 1, p.b.conjugated};
  multiply_outer(p, {true, packed_b}, {}, ahead);
}

template <class T>
HWY_NOINLINE void gemm_without_terms(const Product<T>& p) {
  for (int64_t j = 0; j < p.n; ++j) {
    const int64_t begin = p.uplo == 'L' ? std::clamp<int64_t>(j - p.diagonal, 0, p.m) : 0;
    const int64_t end = p.uplo == 'U' ? std::clamp<int64_t>(j - p.diagonal + 1, 0, p.m) : p.m;
    apply_beta(end - begin, p.beta, &p.c(begin, j));
  }
}

// Transposing A is quicker unless few columns share it, its rows fill no vector, or a small triangle would
// waste much of the taller tiles.
template <class T>
bool suits_inner_products(const Product<T>& p) {
  if (p.a.across != 1 || p.b.down != 1 || p.k < 8 * lanes<T>) return false;
  return p.n <= 2 * tile_columns<T> || p.m < 2 * lanes<T> ||
         (p.uplo != 0 && p.m <= 3 * tile_rows<T> && p.k >= 64 * lanes<T>);
}

template <class T>
HWY_NOINLINE void gemm_of_any_shape(const Product<T>& p) {
  constexpr int64_t size = sizeof(T);
  if (p.k == 0) return gemm_without_terms(p);
  if (p.uplo == 0 && p.n == 1 && !p.b.conjugated)
    return gemv<T>(p.m, p.k, p.alpha, p.a, {p.b.data, p.b.down}, p.beta, {p.c.data, 1});
  if (p.uplo == 0 && p.m == 1 && !p.a.conjugated)
    return gemv<T>(p.n, p.k, p.alpha, p.b.transposed(), {p.a.data, p.a.across}, p.beta, {p.c.data, p.c.ld});
  if (p.a.down == 1 && p.m * p.k * size <= l1_block_bytes &&
      (p.b.down == 1 || p.k <= 2 * most_streams || p.k * p.n * size <= l2_block_bytes()))
    return multiply_outer(p, {});
  (suits_inner_products(p) ? gemm_by_inner_products<T> : gemm_by_blocks<T>)(p);
}

// Below this in every size, all three matrices share the L1 cache.
inline constexpr int64_t small_side = 32;

template <class T>
HWY_NOINLINE void gemm_small_transposed(Product<T> p) {
  Room<T, small_side * small_side> room;
  transpose<T>(p.m, p.k, p.a.data, p.a.down, {room.data(), p.m});
  p.a = {room.data(), 1, p.m, p.a.conjugated};
  multiply_small(p);
}

template <class T>
void gemm(const Product<T>& p) {
  if (p.m == 0 || p.n == 0) return;
  if (((p.m - 1) | (p.n - 1) | (p.k - 1)) & -small_side || p.uplo != 0 || (p.n == 1 && p.k > 8))
    return gemm_of_any_shape(p);
  p.a.down == 1 ? multiply_small(p) : gemm_small_transposed(p);
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
