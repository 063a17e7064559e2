// One merge of divide and conquer, apart from its matrices: deflation, the roots, and their small vectors.
// It works in double precision for every type.
#pragma once

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

// The eigenvalues of D + z z', or the singular values of D with z' in the row where it has a zero.
class Secular {
 public:
  // Columns i and j of the vectors become c i + s j and c j - s i.
  struct Turn {
    int64_t i, j;
    double c, s;
  };

  Secular(const Crew& crew, bool singular, int64_t most);

  // To be filled before `solve`.
  double* z() const { return z_.data(); }

  // Columns before `split` have vectors that are zero in the lower rows, and the rest in the upper ones. For
  // singular values, column `split` is that of the zero. Afterwards `values` has those of the merged problem.
  void solve(const Crew& crew, int64_t n, int64_t split, double* values, double roundoff);

  std::span<const Turn> turns() const { return {turns_.data(), static_cast<size_t>(turn_count_)}; }

  // The columns that did not deflate: those with upper rows alone, those with both, and the rest. The new
  // vectors take their places, in this order.
  int64_t kept() const { return kept_; }
  int64_t kept_column(int64_t i) const { return grouped_[i]; }
  Range upper_terms() const { return {0, group_ends_[1]}; }
  Range lower_terms() const { return {group_ends_[0], kept_}; }

  // New vector `i` in terms of the kept columns, and for singular values the left one too. All are padded.
  template <class R>
  void coefficients(int64_t i, double* room, R* right, R* left) const {
    const SpectralKernels<R>& kernels = crew_.spectral<R>();
    const double squares = kernels.pole_terms(poles_, roots_[i], room);
    kernels.scaled_copy(kept_, 1 / std::sqrt(squares), room, nullptr, right);
    if (!singular_) return;
    kernels.scaled_copy(kept_, 1, room, poles_.value, left);
    left[zero_at_] = -1;
    const Kernels<R>& plain = kernels_for<R>(crew_.unit);
    const R factor = 1 / plain.nrm2(kept_, nullptr, left, nullptr);
    plain.scal(kept_, &factor, left, nullptr);
  }

 private:
  enum Rows : uint8_t { upper, both, lower };

  void deflate(int64_t n, int64_t split, double* values, double tolerance, double z_norm);
  Root find_root(int64_t j) const;
  void group();
  void set_poles(int64_t first_array);

  Crew crew_;
  bool singular_;
  int64_t kept_ = 0, turn_count_ = 0, zero_at_ = 0;
  std::array<int64_t, 2> group_ends_{};
  Buffer<double> z_;
  OwnMatrix<double> arrays_;  // value, addend and weight in ascending order, the same grouped, and one more
  Buffer<int32_t> order_, grouped_;
  Buffer<Rows> rows_;
  Buffer<Turn> turns_;
  Buffer<Root> roots_;
  Poles poles_{};
};

}  // namespace shunt::native
