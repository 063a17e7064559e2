#include "backends/sparse/product/product.hpp"

#include <limits>
#include <memory>

#include "backends/native/panel_memory.hpp"
#include "backends/sparse/block.hpp"
#include "backends/sparse/product/workshop.hpp"
#include "backends/system/allowance.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt::sparse {
namespace {

// The first pass finds the size of each strip, and the second writes it. Throws std::bad_alloc, but only
// before the first pass.
template <class I, class T>
bool multiply(const MatrixProduct& product, const Division& division, const Method& method, Tally& tally) {
  const int64_t outlined_rows = method.has_recipes ? product.b.rows + product.a.base : 0;
  Arena shared_size, tile_size;
  shared_size.take<Outline<I>>(outlined_rows);
  const Workshop<I, T> measured(tile_size, product, method, nullptr);
  const int64_t bytes = shared_size.bytes() + division.tiles * tile_size.bytes();
  // Not on the stack, where it would take 16 KB.
  const auto memory = std::make_unique<native::PanelMemory>(bytes);
  // The C API's products have no host to turn to.
  const bool is_refused = memory->data<void>() == nullptr;
  const MemoryClaim claim(is_refused ? bytes : 0, Need::vital);
  const Block instead = is_refused ? Block(bytes) : Block();
  Arena arena(is_refused ? instead.data() : memory->data<void>());
  auto* const outlines = arena.take<Outline<I>>(outlined_rows);
  if (method.has_recipes)
    draw_outlines(Pattern<I>(product.b, product.a.base), product.a.base, outlined_rows, division.tiles,
                  outlines);
  std::vector<Workshop<I, T>> shops;
  shops.reserve(division.tiles);
  for (int tile = 0; tile < division.tiles; ++tile) shops.emplace_back(arena, product, method, outlines);
  const std::vector<Strip>& strips = division.strips;
  std::vector<Draft<I, T>> drafts(strips.size());
  Dealer dealer(division.tiles);

  const int64_t rough_ns = 2 * division.work + 16 * product.a.rows;
  dealer.deal(std::ssize(strips), rough_ns,
              [&](int tile, int64_t i) { drafts[i] = shops[tile].draft(strips[i]); });
  int64_t entries = 0;
  for (Draft<I, T>& draft : drafts) draft.place = std::exchange(entries, entries + draft.all_entries);

  ResultArrays result;
  if (entries > std::numeric_limits<I>::max() - product.base || !product.allocate(entries, result))
    return false;
  // Large stencil products took half the time with them.
  prefer_huge_pages(result.starts, product.a.rows * sizeof(I));
  prefer_huge_pages(result.indices, entries * sizeof(I));
  if (has_value<T>) prefer_huge_pages(result.values, entries * sizeof(T));
  *static_cast<I*>(result.starts) = product.base;
  dealer.deal(std::ssize(strips), rough_ns,
              [&](int tile, int64_t i) { shops[tile].finish(strips[i], drafts[i], result, product.base); });
  for (const Workshop<I, T>& shop : shops) tally += shop.tally();
  return true;
}

template <class I>
auto multiplier_for(const MatrixProduct& product) {
  if (!product.with_values) return &multiply<I, NoValue>;
  return with_element_type(product.a.precision, [](auto zero) { return &multiply<I, decltype(zero)>; });
}

}  // namespace

bool multiply_matrices(const MatrixProduct& product, int threads, Tally& tally) noexcept {
  const KeptErrno kept;
  try {
    const Division division = divide_rows(product.a, product.b, std::max(threads, 1));
    const auto multiplier =
        product.a.wide ? multiplier_for<int64_t>(product) : multiplier_for<int32_t>(product);
    return multiplier(product, division, choose_method(product, division), tally);
  } catch (const std::bad_alloc&) {
    return false;
  }
}

bool multiply_matrices(const MatrixProduct& product, int threads) noexcept {
  Tally tally;
  return multiply_matrices(product, threads, tally);
}

}  // namespace shunt::sparse
