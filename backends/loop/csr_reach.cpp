#include "backends/loop/csr_reach.hpp"

#include <atomic>

#include "backends/pool/pool.hpp"
#include "backends/sparse/kernels.hpp"
#include "backends/sparse/merge_path.hpp"

namespace shunt::loop {
namespace {

// The pass reads about this many indices in a nanosecond.
constexpr int64_t entries_per_ns = 8;

// A sign bit shows a start that is negative, or less than the one before.
template <class Index>
bool are_rising(const Index* starts, int64_t rows) {
  using Bits = std::make_unsigned_t<Index>;
  auto signs = static_cast<Bits>(starts[0]);
#pragma omp simd reduction(| : signs)
  for (int64_t i = 0; i < rows; ++i) {
    const auto next = static_cast<Bits>(starts[i + 1]);
    signs |= next | (next - static_cast<Bits>(starts[i]));
  }
  return static_cast<Index>(signs) >= 0;
}

template <class Better>
void improve(std::atomic<int64_t>& best, int64_t value, Better better) {
  for (int64_t known = best; better(value, known) && !best.compare_exchange_weak(known, value);) continue;
}

}  // namespace

bool has_valid_starts(const sparse::Csr& matrix) {
  return matrix.wide ? are_rising(static_cast<const int64_t*>(matrix.starts), matrix.rows)
                     : are_rising(static_cast<const int32_t*>(matrix.starts), matrix.rows);
}

// The tiles are about those of the product, which may then find its indices in the cache.
Columns columns_of(const sparse::Csr& matrix, int threads) {
  const auto columns_in = sparse::kernels_for<double>(vector_unit()).columns_in;
  std::atomic<int64_t> least{INT64_MAX}, most{-1};
  run_tiles(threads, matrix.entries() / entries_per_ns / threads, [&](int tile) {
    const Range rows{sparse::cut_of(matrix, threads, tile).row,
                     sparse::cut_of(matrix, threads, tile + 1).row};
    if (rows.size() == 0 || matrix.start(rows.begin) == matrix.end(rows.end - 1)) return;
    const Range columns = columns_in(matrix, rows);
    improve(least, columns.end > columns.begin ? columns.begin : -1, std::less());
    improve(most, columns.end - 1, std::greater());
  });
  return {least, most};
}

}  // namespace shunt::loop
