#include "backends/sparse/in_place.hpp"

#include <span>

#include "backends/machine/job.hpp"
#include "backends/native/panel_memory.hpp"
#include "backends/routine/scalars.hpp"
#include "backends/sparse/balance.hpp"
#include "backends/sparse/kernels.hpp"
#include "backends/sparse/merge_path.hpp"

namespace shunt::sparse {
namespace {

// The private copies of y take at most this, or as much as the matrix's values.
constexpr int64_t modest_buffer_bytes = 32 << 20;
// Adding up fewer takes less than a fork and a join.
constexpr int64_t least_shared_sums = 2048;

bool is_empty(Range range) { return range.size() <= 0; }

Range hull(Range one, Range other) {
  if (is_empty(one) || is_empty(other)) return is_empty(one) ? other : one;
  return {std::min(one.begin, other.begin), std::max(one.end, other.end)};
}

template <class T>
class InPlace {
 public:
  InPlace(const Kernels<T>& kernels, const Csr& matrix, const Product& product, int threads, Balance* balance)
      : kernels_(kernels),
        a_(matrix),
        reading_(product.form),
        dense_(product),
        length_(rows_of(matrix, product.form)),
        steps_(steps_before(matrix, matrix.rows)),
        chunk_rows_(std::clamp<int64_t>(steps_per_chunk * a_.rows / steps_, 8, most_panel_rows)),
        threads_(threads),
        balance_(balance) {}

  void run(bool by_rows) const {
    const bool gathers = reading_.whole && reading_.direct.exists;
    if (by_rows) return gathers ? gather_by_rows() : spread_by_rows();
    if (gathers) return gather();
    if (dense_.vectors % threads_ == 0 || dense_.vectors > 4 * threads_) {
      return on_threads({nullptr, threads_}, [&](int tile) {
        spread({dense_.vectors * tile / threads_, dense_.vectors * (tile + 1) / threads_});
      });
    }
    for (int64_t vector = 0; vector < dense_.vectors; ++vector) spread_through_buffers(vector);
  }

 private:
  template <class Tile>
  void on_threads(const Shares& shares, const Tile& tile) const {
    shares.run(steps_ * dense_.vectors, tile);
  }

  template <class Work>
  void in_chunks(Range rows, const Work& work) const {
    for (int64_t first = rows.begin; first < rows.end; first += chunk_rows_)
      work(Range{first, std::min(first + chunk_rows_, rows.end)});
  }

  Cut cut(const Shares& shares, int tile) const { return cut_of(a_, shares.total(), shares.before(tile)); }
  Range whole_rows(const Shares& shares, int tile) const {
    return {cut(shares, tile).row, cut(shares, tile + 1).row};
  }

  const T* x(int64_t vector) const { return dense_.x + vector * dense_.ldx; }
  T* y(int64_t vector) const { return dense_.y + vector * dense_.ldy; }

  void gather_rows(Range rows) const {
    native::Room<T, most_panel_rows> sums;
    in_chunks(rows, [&](Range chunk) {
      for (int64_t vector = 0; vector < dense_.vectors; ++vector) {
        kernels_.row_sums(a_, chunk, reading_.direct.conjugated, x(vector), sums.data());
        kernels_.update(chunk.size(), dense_.alpha, sums.data(), dense_.beta, y(vector) + chunk.begin);
      }
    });
  }

  // Of the first vector, and the entries `begin` to `end` of one row.
  T partial_sum(int64_t row, int64_t begin, int64_t end) const {
    return with_index_type(a_.wide, [&]<class Index>(Index) {
      const int64_t start = a_.start(row) + a_.origin;
      const Index bounds[] = {static_cast<Index>(start + begin), static_cast<Index>(start + end)};
      Csr piece = a_;
      piece.starts = bounds;
      piece.ends = bounds + 1;
      T sum;
      kernels_.row_sums(piece, {0, 1}, reading_.direct.conjugated, dense_.x, &sum);
      return sum;
    });
  }

  // A row that is cut belongs to the tile that has its end. The other tiles' sums are added afterwards.
  void gather() const {
    const Shares shares(balance_, threads_);
    if (threads_ == 1 || dense_.vectors > 1)
      return on_threads(shares, [&](int tile) { gather_rows(whole_rows(shares, tile)); });
    struct Carry {
      int64_t row;
      T sum;
    };
    native::Room<Carry, most_threads> carries;
    on_threads(shares, [&](int tile) {
      Cut from = cut(shares, tile);
      const Cut to = cut(shares, tile + 1);
      if (from.skipped > 0 && from.row < to.row) {
        const T sum = partial_sum(from.row, from.skipped, a_.end(from.row) - a_.start(from.row));
        kernels_.update(1, dense_.alpha, &sum, dense_.beta, dense_.y + from.row);
        from = {from.row + 1};
      }
      gather_rows({from.row, to.row});
      const int64_t begin = from.row == to.row ? from.skipped : 0;
      carries.data()[tile] =
          to.skipped > begin ? Carry{to.row, partial_sum(to.row, begin, to.skipped)} : Carry{-1, 0};
    });
    for (const Carry& carry : std::span(carries.data(), threads_)) {
      if (carry.row >= 0) dense_.y[carry.row] += scaled(dense_.alpha, carry.sum);
    }
  }

  void spread(Range vectors) const {
    for (int64_t vector = vectors.begin; vector < vectors.end; ++vector)
      kernels_.apply_beta(length_, dense_.beta, y(vector));
    in_chunks({0, a_.rows}, [&](Range chunk) {
      for (int64_t vector = vectors.begin; vector < vectors.end; ++vector)
        kernels_.spread(a_, chunk, reading_, dense_.alpha, x(vector), y(vector));
    });
  }

  // Chunks that stay within `own` add straight into y, and the others into the buffer. Returns the part of
  // the buffer that is used. Only that is cleared, so a band costs next to nothing.
  Range spread_apart(Range rows, int64_t vector, Range own, T* buffer) const {
    kernels_.apply_beta(own.size(), dense_.beta, y(vector) + own.begin);
    Range used;
    in_chunks(rows, [&](Range chunk) {
      Range reached = reading_.whole ? Range{} : chunk;
      // Looking takes a tenth of the time, and saves little once most of the buffer is in use.
      if (reading_.mirror.exists)
        reached =
            4 * used.size() > 3 * length_ ? Range{0, length_} : hull(reached, kernels_.columns_in(a_, chunk));
      const bool is_own = hull(reached, own).size() == own.size();
      if (!is_own) {
        const Range wider = hull(used, reached);
        if (is_empty(used)) used = {wider.begin, wider.begin};
        kernels_.apply_beta(used.begin - wider.begin, 0, buffer + wider.begin);
        kernels_.apply_beta(wider.end - used.end, 0, buffer + used.end);
        used = wider;
      }
      kernels_.spread(a_, chunk, reading_, dense_.alpha, x(vector), is_own ? y(vector) : buffer);
    });
    return used;
  }

  // Each tile owns the part of y that lies across the diagonal from its rows. Afterwards it adds all the
  // buffers to that part.
  void spread_through_buffers(int64_t vector) const {
    const int64_t stride = (length_ + 15) / 16 * 16;
    const int64_t most_elements = std::max<int64_t>(modest_buffer_bytes / sizeof(T), steps_);
    const int tiles = static_cast<int>(std::clamp<int64_t>(most_elements / stride, 1, threads_));
    const native::PanelMemory memory(tiles > 1 ? tiles * stride * sizeof(T) : 0);
    T* const buffers = memory.data<T>();
    if (tiles == 1 || buffers == nullptr) return spread({vector, vector + 1});
    const auto across = [&](Range rows) {
      const auto mapped = [&](int64_t row) {
        return static_cast<int64_t>(__int128{row} * length_ / a_.rows);
      };
      return Range{mapped(rows.begin), mapped(rows.end)};
    };
    native::Room<Range, most_threads> room;
    const std::span used(room.data(), tiles);
    const Shares shares(balance_, tiles);
    on_threads(shares, [&](int tile) {
      const Range rows = whole_rows(shares, tile);
      used[tile] = spread_apart(rows, vector, across(rows), buffers + tile * stride);
    });
    const auto add_buffers = [&](Range own) {
      for (int tile = 0; tile < tiles; ++tile) {
        const Range both{std::max(own.begin, used[tile].begin), std::min(own.end, used[tile].end)};
        if (!is_empty(both))
          kernels_.update(both.size(), 1, buffers + tile * stride + both.begin, 1, y(vector) + both.begin);
      }
    };
    int64_t buffered = 0;
    for (const Range& range : used) buffered += range.size();
    if (buffered < least_shared_sums) return add_buffers({0, length_});
    run_tiles(tiles, buffered / tiles, [&](int tile) { add_buffers(across(whole_rows(shares, tile))); });
  }

  void gather_by_rows() const {
    const Shares shares(balance_, threads_);
    on_threads(shares, [&](int tile) {
      kernels_.rows_by_rows(a_, whole_rows(shares, tile), reading_.direct.conjugated, dense_);
    });
  }

  // Threads take a few cache lines of each row of Y.
  void spread_by_rows() const {
    constexpr int64_t grain = 128 / sizeof(T);
    const int64_t grains = (dense_.vectors + grain - 1) / grain;
    const int tiles = static_cast<int>(std::min<int64_t>(grains, threads_));
    on_threads({nullptr, tiles}, [&](int tile) {
      const int64_t first = grains * tile / tiles * grain;
      Dense<T> part = dense_;
      part.vectors = std::min(grains * (tile + 1) / tiles * grain, dense_.vectors) - first;
      part.x += first;
      part.y += first;
      for (int64_t i = 0; i < length_; ++i)
        kernels_.apply_beta(part.vectors, part.beta, part.y + i * part.ldy);
      kernels_.spread_by_rows(a_, reading_, part);
    });
  }

  const Kernels<T>& kernels_;
  const Csr& a_;
  Reading reading_;
  Dense<T> dense_;
  int64_t length_, steps_, chunk_rows_;
  int threads_;
  Balance* balance_;
};

}  // namespace

void multiply_in_place(const Csr& matrix, const Product& product, int threads, VectorUnit unit,
                       Balance* balance) noexcept {
  if (!native::has_kernels(unit) || std::min({matrix.rows, matrix.columns, product.vectors}) == 0 ||
      is_zero(product.alpha, matrix.precision))
    return multiply_plainly(matrix, product);
  const bool is_one_vector = product.vectors == 1 && product.x.ld == 1 && product.y.ld == 1;
  with_element_type(matrix.precision, [&]<class T>(T) {
    InPlace<T>(kernels_for<T>(unit), matrix, product, std::min(threads, most_threads), balance)
        .run(product.by_rows && !is_one_vector);
  });
}

}  // namespace shunt::sparse
