#include "backends/sparse/band_copy.hpp"

#include <atomic>
#include <numeric>

#include "backends/native/cache.hpp"
#include "backends/pool/pool.hpp"
#include "backends/sparse/block.hpp"
#include "backends/sparse/entries.hpp"
#include "backends/sparse/merge_path.hpp"
#include "backends/system/allowance.hpp"

namespace shunt::sparse {
namespace {

// A block is a band's rows by as many columns as 16 bits can tell apart.
constexpr int block_shift = 16;
// Entries are sorted only down to groups of this many columns, whose x stays in the L1 cache.
constexpr int group_shift = 8;

struct Place {
  uint16_t row, column;
};

std::vector<Range> cut_bands(const Csr& matrix, int threads) {
  const int64_t tallest = band_rows(matrix.precision);
  std::vector<Range> bands;
  for (int part = 0; part < threads; ++part) {
    const int64_t first = cut_of(matrix, threads, part).row,
                  rows = cut_of(matrix, threads, part + 1).row - first;
    const int64_t count = (rows + tallest - 1) / tallest;
    for (int64_t i = 0; i < count; ++i)
      bands.push_back({first + rows * i / count, first + rows * (i + 1) / count});
  }
  return bands;
}

int64_t blocks_across(const Csr& matrix) { return ((matrix.columns - 1) >> block_shift) + 1; }

template <class T>
class BandCopy final : public Copy {
 public:
  BandCopy(const Csr& matrix, std::vector<Range> bands, int64_t entries)
      : bands_(std::move(bands)),
        across_(blocks_across(matrix)),
        starts_(bands_.size() * across_ + 1),
        claim_(entries * (sizeof(Place) + sizeof(T))),
        places_(entries * sizeof(Place)),
        values_(entries * sizeof(T)) {
    for (size_t band = 0; band < bands_.size(); ++band) {
      int64_t end = starts_[band * across_];
      for (int64_t row = bands_[band].begin; row < bands_[band].end; ++row)
        end += matrix.end(row) - matrix.start(row);
      starts_[(band + 1) * across_] = end;
    }
  }

  template <class Index>
  bool fill(const Rows<T, Index>& a, int threads) {
    std::atomic<bool> failed{false};
    for_each_band(threads, [&](size_t band) {
      try {
        fill_band(a, band);
      } catch (const std::bad_alloc&) {
        failed = true;
      }
    });
    return !failed;
  }

  bool multiply(const Plan& plan, const Product& product) noexcept override {
    const Dense<T> dense(product);
    for_each_band(plan.threads, [&](size_t band) {
      for (int64_t vector = 0; vector < dense.vectors; ++vector)
        multiply_band(band, dense.alpha, dense.x + vector * dense.ldx, dense.beta,
                      dense.y + vector * dense.ldy + bands_[band].begin);
    });
    return true;
  }

  int64_t bytes() const override {
    return static_cast<int64_t>(places_.bytes() + values_.bytes() + 8 * starts_.size());
  }

 private:
  template <class Work>
  void for_each_band(int threads, const Work& work) const {
    std::atomic<size_t> next{0};
    run_tiles(threads, 2 * starts_.back() / threads, [&](int /*tile*/) {
      for (size_t band = next++; band < bands_.size(); band = next++) work(band);
    });
  }

  template <class Index>
  void fill_band(const Rows<T, Index> a, size_t band) {
    constexpr int64_t groups_per_block = 1 << (block_shift - group_shift);
    const Range rows = bands_[band];
    std::vector<int64_t> next(across_ * groups_per_block + 1);
    next[0] = starts_[band * across_];
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      for (int64_t k = a.starts[i], end = a.ends[i]; k < end; ++k)
        ++next[((a.indices[k] - a.base) >> group_shift) + 1];
    }
    std::partial_sum(next.begin(), next.end(), next.begin());
    for (int64_t block = 1; block < across_; ++block)
      starts_[band * across_ + block] = next[block * groups_per_block];
    for (int64_t i = rows.begin; i < rows.end; ++i) {
      for (int64_t k = a.starts[i], end = a.ends[i]; k < end; ++k) {
        const int64_t column = a.indices[k] - a.base, target = next[column >> group_shift]++;
        places_.data<Place>()[target] = {static_cast<uint16_t>(i - rows.begin),
                                         static_cast<uint16_t>(column)};
        values_.data<T>()[target] = a.values[k];
      }
    }
  }

  void multiply_band(size_t band, T alpha, const T* x, T beta, T* y) const {
    // Without fetching x and y ahead it is half as fast.
    constexpr int64_t ahead = 256, x_ahead = 32;
    const Place* const places = places_.data<Place>();
    const T* const values = values_.data<T>();
    for (int64_t i = 0; i < bands_[band].size() && beta != T(1); ++i)
      y[i] = beta == T(0) ? T(0) : scaled(beta, y[i]);
    for (size_t block = band * across_; block < (band + 1) * across_; ++block, x += 1 << block_shift) {
      const auto add = [&](int64_t k) { y[places[k].row] += scaled(alpha, values[k] * x[places[k].column]); };
      int64_t k = starts_[block];
      for (const int64_t end = starts_[block + 1]; k + 4 + x_ahead <= end; k += 4) {
        __builtin_prefetch(values + k + ahead);
        __builtin_prefetch(places + k + 2 * ahead);
        _Pragma("GCC unroll 4") for (int u = 0; u < 4; ++u) {
          __builtin_prefetch(x + places[k + u + x_ahead].column);
          __builtin_prefetch(y + places[k + u + x_ahead].row);
          add(k + u);
        }
      }
      for (; k < starts_[block + 1]; ++k) add(k);
    }
  }

  std::vector<Range> bands_;
  int64_t across_;
  std::vector<int64_t> starts_;  // of each band's blocks
  GrantedMemory claim_;
  Block places_, values_;
};

}  // namespace

// With an L2 cache of 1 MB, 192 KB of y is a tenth faster than 384 KB, and up to a third faster than 32 KB.
int64_t band_rows(Precision precision) {
  return std::min<int64_t>(native::l2_block_bytes() / 2 / element_bytes(precision), UINT16_MAX + 1);
}

std::unique_ptr<Copy> convert_to_bands(const Csr& matrix, int64_t most_bytes, int threads) {
  if (matrix.rows == 0 || matrix.columns == 0) return nullptr;
  for (int64_t row = 0; row < matrix.rows; ++row) {
    if (matrix.end(row) < matrix.start(row)) return nullptr;
  }
  std::vector<Range> bands = cut_bands(matrix, threads);
  const int64_t entries = matrix.entries();
  const int64_t spare_bytes =
      most_bytes - entries * (element_bytes(matrix.precision) + int64_t{sizeof(Place)}) - 8;
  if (spare_bytes / 8 / std::ssize(bands) < blocks_across(matrix)) return nullptr;
  return with_element_type(matrix.precision, [&]<class T>(T) -> std::unique_ptr<Copy> {
    auto copy = std::make_unique<BandCopy<T>>(matrix, std::move(bands), entries);
    const bool is_filled = with_index_type(
        matrix.wide, [&]<class Index>(Index) { return copy->fill(Rows<T, Index>(matrix), threads); });
    return is_filled ? std::move(copy) : nullptr;
  });
}

}  // namespace shunt::sparse
