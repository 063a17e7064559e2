// What an iteration works on, so that the host can still take a matrix on which it fails.
#pragma once

#include "backends/native/stages/stage.hpp"

namespace shunt::native {

// The upper part of a matrix, with a spare row and column, and its active block scaled to about 1.
template <class T, class R = RealOf<T>>
class ScaledCopy : public OwnMatrix<T> {
 public:
  ScaledCopy(const Crew& crew, int64_t n, Range active, Matrix<T> given, int64_t subdiagonals)
      : OwnMatrix<T>(n + 1, n + 1), crew_(crew), n_(n), active_(active), given_(given), below_(subdiagonals) {
    clear(this->ld * (n + 1), this->data);
    for (int64_t j = 0; j < n; ++j) std::copy_n(&given(0, j), rows_of(j), &(*this)(0, j));
    const R norm =
        largest_column_norm(crew, active.size(), active.size(), this->from(active.begin, active.begin));
    if (!is_moderate(active.size() == n ? norm : largest_column_norm<T>(crew, n, n, *this)) ||
        !is_moderate(1 / norm))
      return;
    scale_ = std::ldexp(R(1), std::ilogb(norm));
    scale_block(1 / scale_);
  }

  bool is_usable() const { return scale_ != 0; }
  double scale_at(int64_t k) const { return k >= active_.begin && k < active_.end ? scale_ : 1; }

  void unscale() const { scale_block(scale_); }

  void hand_back() const {
    unscale();
    for (int64_t j = 0; j < n_; ++j) std::copy_n(&(*this)(0, j), rows_of(j), &given_(0, j));
  }

 private:
  int64_t rows_of(int64_t j) const {
    return j + 1 + (j >= active_.begin && j + 1 < active_.end ? below_ : 0);
  }

  void scale_block(R factor) const {
    for (int64_t j = active_.begin; j < active_.end; ++j)
      kernels_for<T>(crew_.unit)
          .real_scal(rows_of(j) - active_.begin, &factor, &(*this)(active_.begin, j), nullptr);
  }

  Crew crew_;
  int64_t n_;
  Range active_;
  Matrix<T> given_;
  int64_t below_;
  R scale_ = 0;
};

}  // namespace shunt::native
