// Cholesky's factorisation with the largest pivot first, as LAPACK's pstrf leaves it.
#pragma once

#include <cmath>

#include "backends/native/scratch.hpp"
#include "backends/native/stages/crew.hpp"

namespace shunt::native {

// It works on a lower triangle. A panel's columns are brought up to date one by one, and the rest after it.
template <class T>
class PivotedCholesky {
 public:
  using R = RealOf<T>;

  PivotedCholesky(const Crew& crew, int64_t n, Matrix<T> a)
      : team_(crew.team<T>()), reals_(kernels_for<R>(crew.unit)), n_(n), a_(a), diagonal_(n), exchanged_(n) {}

  // Stops before a later pivot that is not above `tolerance`, and leaves that on the diagonal. Returns the
  // rank.
  int64_t run(R tolerance, int32_t* order) const {
    for (int64_t j = 0; j < n_; ++j) order[j] = static_cast<int32_t>(j + 1);
    int64_t rank = 0;
    for (int64_t first = 0; first == rank && first < n_; first += width()) {
      const int64_t end = std::min(first + width(), n_);
      for (int64_t j = first; j < n_; ++j) diagonal_[j] = std::real(a_(j, j));
      while (rank < end && eliminate(first, rank, tolerance))
        std::swap(order[rank], order[exchanged_[rank]]), ++rank;
      const Strided<T> panel = a_.plain().from(end, first);
      if (rank == end && end < n_)
        team_.gemm(
            {n_ - end, n_ - end, width(), T(-1), panel, panel.adjoint(), T(1), a_.from(end, end), 'L'});
    }
    // The later panels' exchanges pass over each finished column once.
    for (int64_t j = 0; j < rank; ++j) {
      for (int64_t k = (j / width() + 1) * width(); k < rank; ++k) std::swap(a_(k, j), a_(exchanged_[k], j));
    }
    return rank;
  }

 private:
  static constexpr int64_t widest = 32;
  int64_t width() const { return n_ <= 64 ? 8 : n_ <= 320 ? 16 : widest; }

  int64_t largest_from(int64_t k) const {
    const int64_t by_size = k + reals_.pivot_of(n_ - k, &diagonal_[k]);
    return diagonal_[by_size] >= 0 ? by_size
                                   : std::max_element(&diagonal_[k], &diagonal_[n_]) - diagonal_.data();
  }

  bool eliminate(int64_t first, int64_t k, R tolerance) const {
    const int64_t chosen = exchanged_[k] = largest_from(k);
    const R pivot = diagonal_[chosen];
    if (k > 0 && !(pivot > tolerance)) return a_(k, k) = pivot, false;
    if (chosen != k) {
      diagonal_[chosen] = diagonal_[k], a_(chosen, chosen) = a_(k, k);
      for (int64_t j = first; j < k; ++j) std::swap(a_(k, j), a_(chosen, j));
      for (int64_t i = k + 1; i < chosen; ++i)
        a_(i, k) = conjugate(std::exchange(a_(chosen, i), conjugate(a_(i, k))));
      a_(chosen, k) = conjugate(a_(chosen, k));
      std::swap_ranges(&a_(chosen + 1, k), &a_(n_, k), &a_(chosen + 1, chosen));
    }
    Room<T, widest> factors;
    for (int64_t j = first; j < k; ++j) factors.data()[j - first] = conjugate(a_(k, j));
    const R root = std::sqrt(pivot), reciprocal = 1 / root;
    a_(k, k) = root;
    team_.kernels.gemv(n_ - k - 1, k - first, T(-1), a_.plain().from(k + 1, first), {factors.data(), 1}, T(1),
                       {&a_(k + 1, k), 1});
    team_.kernels.real_scal(n_ - k - 1, &reciprocal, &a_(k + 1, k), nullptr);
    for (int64_t i = k + 1; i < n_; ++i) diagonal_[i] -= std::norm(a_(i, k));
    return true;
  }

  const Team<T> team_;
  const Kernels<R>& reals_;
  const int64_t n_;
  const Matrix<T> a_;
  const Buffer<R> diagonal_;  // as it is now
  const Buffer<int64_t> exchanged_;
};

}  // namespace shunt::native
