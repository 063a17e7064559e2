#include "backends/sparse/panel_copy.hpp"

#include "backends/native/scratch.hpp"
#include "backends/sparse/balance.hpp"
#include "backends/sparse/formats/panel_writer.hpp"
#include "backends/sparse/kernels.hpp"
#include "backends/sparse/merge_path.hpp"
#include "backends/system/allowance.hpp"

namespace shunt::sparse {
namespace {

constexpr int64_t longest_panel = most_panel_rows / panel_grain * panel_grain;

// Enough panels to share out evenly. A large one stays in the L2 cache for the next vector.
int64_t panel_entries(int64_t entries) { return std::clamp<int64_t>(entries / 32, 4096, 16384); }

std::vector<Range> cut_panels(const Csr& matrix, int64_t entries) {
  std::vector<Range> panels;
  const int64_t wanted = panel_entries(entries);
  for (int64_t first = 0, last = 0; first < matrix.rows; first = last) {
    do {
      last = std::min(last + panel_grain, matrix.rows);
    } while (last < matrix.rows && last - first < longest_panel &&
             matrix.end(last - 1) - matrix.start(first) < wanted);
    panels.push_back({first, last});
  }
  return panels;
}

template <class T>
class PanelCopy final : public Copy {
 public:
  PanelCopy(const Kernels<T>& kernels, Format format, const std::vector<Range>& cuts, int64_t arena_bytes)
      : kernels_(kernels),
        format_(format),
        claim_(arena_bytes),
        arena_(arena_bytes),
        panels_(cuts.size()),
        work_before_(cuts.size() + 1) {}

  static int64_t own_bytes(size_t panels) {
    return static_cast<int64_t>(panels * (sizeof(Panel) + sizeof(int64_t)));
  }

  bool fill(const Csr& matrix, const std::vector<Range>& cuts, int threads) {
    std::atomic<size_t> next{0};
    std::atomic<bool> failed{false};
    run_tiles(threads, 4 * steps_before(matrix, matrix.rows) / threads, [&](int /*tile*/) {
      try {
        PanelWriter writer(format_, kernels_.lanes, arena_);
        for (size_t i = next++; i < cuts.size() && !failed; i = next++)
          panels_[i] = writer.write(matrix, cuts[i]);
      } catch (const std::bad_alloc&) {
        failed = true;
      }
    });
    for (size_t i = 0; i < cuts.size(); ++i) {
      const Panel& panel = panels_[i];
      work_before_[i + 1] =
          work_before_[i] + panel.stored + panel.rows + 2 * (panel.aside.entries() + panel.aside.rows);
    }
    return !failed;
  }

  // Every other product runs backwards, and so begins with the panels that are still in the cache.
  bool multiply(const Plan& plan, const Product& product) noexcept override {
    const Dense<T> dense(product);
    const bool backwards = backwards_.load(std::memory_order_relaxed);
    backwards_.store(!backwards, std::memory_order_relaxed);
    const Shares shares(&balance_, plan.threads);
    shares.run(work_before_.back() * dense.vectors / 2, [&](int tile) {
      const size_t first = first_panel(shares, tile), last = first_panel(shares, tile + 1);
      for (size_t i = first; i < last; ++i)
        multiply_panel(panels_[backwards ? first + last - 1 - i : i], dense);
    });
    return true;
  }

  int64_t bytes() const override { return arena_.taken_bytes() + own_bytes(panels_.size()); }

 private:
  size_t first_panel(const Shares& shares, int tile) const {
    const int64_t target = work_before_.back() * shares.before(tile) / shares.total();
    const auto past = std::ranges::lower_bound(work_before_, target);
    return past - work_before_.begin() - (target > 0 && *past - target > target - past[-1] ? 1 : 0);
  }

  void multiply_panel(const Panel& panel, const Dense<T>& dense) const {
    native::Room<T, most_panel_rows + spare_sums> room;
    native::Room<T, most_panel_rows> aside_sums;
    const bool is_direct = dense.alpha == T(1) && dense.beta == T(0) && panel.rows % panel_grain == 0;
    for (int64_t vector = 0; vector < dense.vectors; ++vector) {
      const T* const x = dense.x + vector * dense.ldx;
      T* const y = dense.y + vector * dense.ldy + panel.first_row;
      T* const sums = is_direct ? y : room.data();
      kernels_.panel_sums[static_cast<int>(format_)](panel, x, sums);
      if (panel.aside.rows > 0)
        kernels_.row_sums(panel.aside, {0, panel.aside.rows}, false, x, aside_sums.data());
      for (int64_t i = 0; i < panel.aside.rows; ++i) sums[panel.aside_rows[i]] += aside_sums.data()[i];
      if (!is_direct) kernels_.update(panel.rows, dense.alpha, sums, dense.beta, y);
    }
  }

  const Kernels<T>& kernels_;
  Format format_;
  GrantedMemory claim_;
  Arena arena_;
  std::vector<Panel> panels_;
  std::vector<int64_t> work_before_;
  alignas(64) std::atomic<bool> backwards_{false};
  Balance balance_;
};

}  // namespace

int64_t panel_rows(int64_t rows, int64_t entries) {
  const int64_t wanted = panel_entries(entries) * rows / std::max<int64_t>(entries, 1);
  return std::min({wanted / panel_grain * panel_grain + panel_grain, longest_panel, rows});
}

std::unique_ptr<Copy> convert_to(Format format, const Csr& matrix, int64_t most_bytes, int threads,
                                 VectorUnit unit) {
  if (matrix.rows == 0 || !Sheet::can_hold(matrix)) return nullptr;
  const std::vector<Range> cuts = cut_panels(matrix, matrix.entries());
  return with_element_type(matrix.precision, [&]<class T>(T) -> std::unique_ptr<Copy> {
    const int64_t arena_bytes = most_bytes - PanelCopy<T>::own_bytes(cuts.size());
    if (arena_bytes <= 0) return nullptr;
    auto copy = std::make_unique<PanelCopy<T>>(kernels_for<T>(unit), format, cuts, arena_bytes);
    return copy->fill(matrix, cuts, threads) ? std::move(copy) : nullptr;
  });
}

}  // namespace shunt::sparse
