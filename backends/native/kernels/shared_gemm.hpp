// gemm on several threads, of which those that finish first take over the last columns of the others.
//
// The caller has the operands in its cache and no need to wake, so with equal parts it waited for a tenth to
// a quarter of each product of real programs on Zen 3. A sum is the same whoever works it out.
#pragma once

#include "backends/native/kernels/zeros.hpp"
#include "backends/native/shared_product.hpp"

HWY_BEFORE_NAMESPACE();
namespace shunt::native::HWY_NAMESPACE {

// A part's pieces are each one block of rows by one tile of columns, in that order.
template <class T>
struct PieceGrid {
  explicit PieceGrid(const Product<T>& part)
      : blocking(blocking_for(part, Scratch::most_bytes / static_cast<int64_t>(sizeof(T)))),
        strips((part.n - 1) / tile_columns<T> + 1) {}

  Blocking blocking;
  uint32_t strips;
};

template <class T>
bool deal_gemm(const SharedProduct<T>& shared) {
  const Product<T>& whole = shared.whole;
  if (looks_sparse(whole.k, whole.n, whole.b) || looks_sparse(whole.m, whole.k, whole.a)) return false;
  for (int index = 0; index < shared.parts; ++index) {
    const Product<T> p = shared.part(index);
    if (p.m < tile_rows<T> || p.n == 0 || suits_inner_products(p)) return false;
    const auto [blocking, strips] = PieceGrid(p);
    const int64_t pieces = ((p.m - 1) / blocking.rows + 1) * strips;
    if (!blocking.packed.a || p.k > blocking.terms || p.n > blocking.columns || pieces > INT32_MAX ||
        (is_far(p, blocking) && p.m * p.k * static_cast<int64_t>(sizeof(T)) > 4 * l2_block_bytes()))
      return false;
    shared.lanes[index].fill({0, static_cast<uint32_t>(pieces)});
  }
  return true;
}

template <class T>
void gemm_from_lanes(const SharedProduct<T>& shared, int own) {
  // Packing a block takes about as long as multiplying it by this many strips.
  constexpr uint32_t strips_for_packing = 6;
  Scratch scratch(Scratch::most_bytes);
  const bool has_room = scratch.size<std::byte>() == Scratch::most_bytes;
  T* const packed_a = scratch.data<T>();
  const int64_t room_for_a = l2_block_bytes() / sizeof(T);
  T* const packed_b = has_room ? packed_a + room_for_a : nullptr;
  std::pair<const T*, int64_t> packed{};  // the block of A, and its rows
  for (int turn = 0; turn < shared.parts; ++turn) {
    const int index = (own + turn) % shared.parts;
    const Product<T> p = shared.part(index);
    const PieceGrid grid(p);
    const auto block_of = [&](uint32_t piece) SHUNT_INLINED {
      const int64_t first = piece / grid.strips * grid.blocking.rows;
      return p.rows(first, std::min(grid.blocking.rows, p.m - first));
    };
    const auto is_packed = [&](const Product<T>& block) {
      return packed == std::pair(block.a.data, block.m);
    };
    const auto portion = [&](Lane::Pieces left) HWY_ATTR {
      if (turn == 0) return std::min(left.size() / 4 + 1, grid.strips - left.begin % grid.strips);
      if (left.size() < 2 * strips_for_packing && !is_packed(block_of(left.end - 1))) return uint32_t{0};
      return std::min((left.size() + 1) / 2, (left.end - 1) % grid.strips + 1);
    };
    const bool packs_b = turn == 0 && grid.blocking.packed.b && has_room;
    bool has_packed_b = false;
    for (Lane::Pieces pieces; (pieces = shared.lanes[index].take(turn == 0, portion)).size() > 0;) {
      const int64_t j = int64_t{pieces.begin % grid.strips} * tile_columns<T>;
      Product<T> block =
          block_of(pieces.begin).columns(j, std::min(int64_t{pieces.size()} * tile_columns<T>, p.n - j));
      if (!has_room) {
        gemm(block);
        continue;
      }
      if (packs_b) {
        if (!std::exchange(has_packed_b, true)) pack_b(p.k, p.n, p.b, packed_b);
        block.b = {packed_b + j * p.k, tile_columns<T>, 1, p.b.conjugated};
      }
      if (!is_packed(block)) pack_a(block.m, block.k, block.a, packed_a);
      packed = {std::exchange(block.a.data, packed_a), block.m};
      multiply_outer(block, {true, packs_b});
    }
  }
}

}  // namespace shunt::native::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
