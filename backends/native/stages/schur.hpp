// The Schur form of a Hessenberg matrix, by the QR iteration with vector sweeps.
//
// The active block goes through the same arithmetic whatever else is wanted, so the eigenvalues have the same
// bits with and without the Schur form and its vectors.
#pragma once

#include <cmath>
#include <tuple>

#include "backends/native/stages/chain_log.hpp"
#include "backends/native/stages/schur_pair.hpp"
#include "backends/native/stages/shifts.hpp"

namespace shunt::native {

// Both matrices have a spare row and column of zeros. The active block's elements are at most about 1.
template <class T>
struct SchurProblem {
  int64_t n;
  Range active;
  bool whole;  // the Schur form, and not just its diagonal blocks
  Matrix<T> h;
  Matrix<T> z;  // has the rows of `active`, or is null
};

template <class T>
class SchurIteration {
 public:
  using R = RealOf<T>;

  SchurIteration(const Crew& crew, const SchurProblem<T>& problem)
      : kernels_(crew.spectral<T>()),
        n_(problem.n),
        active_(problem.active),
        right_(active_.end - 1),
        whole_(problem.whole),
        h_(problem.h),
        z_(problem.z),
        applier_(crew, n_ + 1),
        log_(n_ + 1, [this](auto chains) { catch_up(chains); }) {}

  // False if it does not converge.
  bool run() {
    for (int64_t last = active_.end - 1, sweeps = 0; last >= active_.begin;) {
      const int64_t first = split_above(h_, active_, last);
      if (!log_.has_room(last - first)) log_.flush(), right_ = last;
      const int64_t top = whole_ ? active_.begin : first, right = whole_ ? right_ : last;
      if (last - first >= (parts<T> == 1 ? 2 : 1)) {
        if (++sweeps > most_sweeps) return false;
        const std::complex<double> shift = shift_for(h_, first, last, sweeps);
        kernels_.sweep({h_, first, last, first, last, top, right,
                        start_of(h_.from(first, first), {shift, shift.real()}),
                        log_.add(first, last - first, 1, Chain::Kind::bulge)});
        continue;
      }
      if constexpr (parts<T> == 1) {
        if (last > first) standardise(first, top, right);
      }
      last = first - 1, sweeps = 0;
    }
    log_.flush();
    return true;
  }

 private:
  static constexpr int64_t most_sweeps = 300;

  // All that lies outside the part that the sweeps update at once.
  void catch_up(std::span<const Chain> chains) const {
    if (z_.data != nullptr) applier_.to_columns(chains, active_.size(), z_);
    if (!whole_) return;
    applier_.to_columns(chains, active_.begin, h_);
    applier_.to_rows(chains, n_ - 1 - right_, h_.from(0, right_ + 1));
  }

  void standardise(int64_t k, int64_t top, int64_t right) {
    const auto [c, s] = standardise_pair(h_.from(k, k));
    const auto turn = [c, s](R& x, R& y) { std::tie(x, y) = std::pair(c * x + s * y, c * y - s * x); };
    for (int64_t j = k + 2; j <= right; ++j) turn(h_(k, j), h_(k + 1, j));
    for (int64_t i = top; i < k; ++i) turn(h_(i, k), h_(i, k + 1));
    double* numbers = log_.add(k, 1, 1);
    numbers[0] = c, numbers[1] = s;
  }

  const SpectralKernels<T>& kernels_;
  int64_t n_;
  Range active_;
  int64_t right_;  // the last column that sweeps update at once
  bool whole_;
  Matrix<T> h_, z_;
  ChainApplier<T> applier_;
  ChainLog log_;
};

}  // namespace shunt::native
