// The rotations of a QR iteration, kept until several sweeps can pass over each tile of the vectors at once.
#pragma once

#include <functional>

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

class ChainLog {
 public:
  using Apply = std::function<void(std::span<const Chain>)>;

  // For matrices of up to `order` columns.
  ChainLog(int64_t order, Apply apply)
      : room_(3 * order * std::min(order, sweeps)),
        most_chains_(2 * std::min(order, sweeps) + 2),
        numbers_(room_),
        chains_(most_chains_),
        apply_(std::move(apply)) {}

  bool has_room(int64_t steps) const { return count_ < most_chains_ && used_ + 3 * steps <= room_; }

  // Returns where the chain's numbers go.
  double* add(int64_t first_column, int64_t steps, int64_t direction,
              Chain::Kind kind = Chain::Kind::rotations) {
    if (!has_room(steps)) flush();
    double* numbers = numbers_.data() + std::exchange(used_, used_ + steps * Chain::numbers_in_step(kind));
    chains_[count_++] = {numbers, static_cast<int32_t>(first_column), static_cast<int32_t>(steps),
                         static_cast<int8_t>(direction), kind};
    return numbers;
  }

  void flush() {
    if (count_ > 0) apply_({chains_.data(), static_cast<size_t>(count_)});
    count_ = used_ = 0;
  }

 private:
  static constexpr int64_t sweeps = 24;

  int64_t room_, most_chains_, used_ = 0, count_ = 0;
  Buffer<double> numbers_;
  Buffer<Chain> chains_;
  Apply apply_;
};

// Applies chains to the columns of a matrix, or their adjoints to its rows.
template <class T>
class ChainApplier {
 public:
  ChainApplier(const Crew& crew, int64_t order)
      : crew_(crew),
        height_(crew.spectral<T>().tile_rows),
        order_(order),
        tiles_(height_ * order * crew.threads) {}

  void to_columns(std::span<const Chain> chains, int64_t rows, Matrix<T> a) const {
    apply(chains, rows, a, false);
  }
  void to_rows(std::span<const Chain> chains, int64_t columns, Matrix<T> a) const {
    apply(chains, columns, a, true);
  }

 private:
  // Past this, a tile in place would touch too many pages.
  static constexpr int64_t most_unpacked_bytes = 200 << 10;

  void apply(std::span<const Chain> chains, int64_t length, Matrix<T> a, bool turned) const {
    if (length == 0) return;
    const SpectralKernels<T>& kernels = crew_.spectral<T>();
    int64_t first = order_, last = 0, steps = 0;
    for (const Chain& chain : chains) {
      const int64_t reach = chain.kind == Chain::Kind::bulge && parts<T> == 1 ? 1 : 0;
      const int64_t end = chain.first_column + chain.direction * (chain.steps + reach);
      first = std::min<int64_t>({first, chain.first_column, end});
      last = std::max<int64_t>({last, chain.first_column, end});
      steps += chain.steps;
    }
    const int64_t width = last + 1 - first, tiles = (length + height_ - 1) / height_;
    const bool packs =
        turned || (width * a.ld * static_cast<int64_t>(sizeof(T)) > most_unpacked_bytes && steps > 4 * width);
    crew_.team<T>().divide(Team<T>::rough_ns(4 * steps * length), [&](int count, int index) {
      const Matrix<T> tile{tiles_.data() + index * height_ * order_, height_}, part = tile.from(0, first);
      for (int64_t i = tiles * index / count * height_; i < tiles * (index + 1) / count * height_;
           i += height_) {
        const int64_t rows = std::min(height_, length - i);
        if (turned) kernels.transpose(rows, width, &a(first, i), a.ld, part);
        if (packs && !turned) copy_matrix(rows, width, a.from(i, first), part);
        kernels.apply_chains(rows, packs ? tile : a.from(i, 0), chains, turned);
        if (packs && !turned) copy_matrix(rows, width, part, a.from(i, first));
        if (turned) kernels.transpose(width, rows, part.data, part.ld, a.from(first, i));
      }
    });
  }

  Crew crew_;
  int64_t height_, order_;
  Buffer<T> tiles_;
};

}  // namespace shunt::native
