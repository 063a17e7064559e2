// The QZ iteration with vector sweeps, until no block on the diagonal is larger than 2 by 2.
//
// As in schur.hpp, the active block goes through the same arithmetic whatever else is wanted.
#pragma once

#include "backends/native/stages/pencil.hpp"
#include "backends/native/stages/shifts.hpp"

namespace shunt::native {

// A smaller element of B's diagonal may stand for an infinite eigenvalue. The host makes that an exact zero,
// which programs test for.
template <class R>
inline constexpr R least_diagonal = std::is_same_v<R, float> ? 0x1p-17 : 0x1p-39;

// All four matrices have a spare row and column of zeros. The active blocks' elements are at most about 1.
template <class R>
class QzIteration {
 public:
  // `whole` asks for the Schur form, and not just its diagonal blocks.
  QzIteration(const Crew& crew, const Pencil<R>& pencil, bool whole)
      : kernels_(crew.spectral<R>()),
        p_(pencil),
        whole_(whole),
        last_column_(p_.active.end - 1),
        applier_(crew, p_.n + 1),
        left_(p_.n + 1,
              [this](auto chains) {
                applier_.to_columns(chains, p_.q.data != nullptr ? p_.n : 0, p_.q);
                for (const Matrix<R> each : {p_.a, p_.b})
                  applier_.to_rows(chains, whole_ ? p_.n - 1 - last_column_ : 0,
                                   each.from(0, last_column_ + 1));
              }),
        right_(p_.n + 1, [this](auto chains) {
          applier_.to_columns(chains, p_.z.data != nullptr ? p_.n : 0, p_.z);
          for (const Matrix<R> each : {p_.a, p_.b})
            applier_.to_columns(chains, whole_ ? p_.active.begin : 0, each);
        }) {}

  // False if it does not converge, or B is nearly singular.
  bool run() {
    for (int64_t last = p_.active.end - 1, sweeps = 0; last >= p_.active.begin;) {
      const int64_t first = split_above(last);
      for (int64_t i = first; i <= last; ++i) {
        if (!(std::abs(p_.b(i, i)) > least_diagonal<R>)) return false;
      }
      if (last - first < 2) {
        last = first - 1, sweeps = 0;
        continue;
      }
      if (++sweeps > most_sweeps) return false;
      if (!left_.has_room(last - first)) left_.flush(), last_column_ = last;
      const Sweep<R> sweep{p_.a,
                           first,
                           last,
                           first,
                           last,
                           whole_ ? p_.active.begin : first,
                           whole_ ? last_column_ : last,
                           start_for(first, last, sweeps),
                           left_.add(first, last - first, 1, Chain::Kind::bulge)};
      if (!kernels_.pencil_sweep(sweep, p_.b, right_.add(first, last - first, 1, Chain::Kind::bulge)))
        return false;
    }
    left_.flush(), right_.flush();
    return true;
  }

 private:
  static constexpr int64_t most_sweeps = 60;

  int64_t split_above(int64_t last) const {
    const Matrix<R> a = p_.a;
    for (int64_t k = last; k > p_.active.begin; --k) {
      const R around = std::abs(a(k, k)) + std::abs(a(k - 1, k - 1));
      if (std::abs(a(k, k - 1)) <= std::max(std::numeric_limits<R>::epsilon() * around, least_element<R>(1)))
        return a(k, k - 1) = 0, k;
    }
    return p_.active.begin;
  }

  // The 3 by 3 block of A at (k, k), times the inverse of B's.
  std::array<double, 9> quotient_at(int64_t k) const {
    std::array<double, 9> numbers{};
    const Matrix<double> m{numbers.data(), 3};
    for (int64_t j = 0; j < 3; ++j) {
      for (int64_t i = 0; i < 3; ++i) {
        double sum = p_.a(k + i, k + j);
        for (int64_t l = 0; l < j; ++l) sum -= m(i, l) * p_.b(k + l, k + j);
        m(i, j) = sum / p_.b(k + j, k + j);
      }
    }
    return numbers;
  }

  std::array<R, 3> start_for(int64_t first, int64_t last, int64_t sweeps) const {
    std::array<double, 9> top = quotient_at(first), bottom = quotient_at(last - 2);
    const Matrix<double> start{top.data(), 3}, end{bottom.data(), 3};
    const std::complex<double> shift = shift_for(jolts_at_top(sweeps) ? start : end, 0, 2, sweeps);
    const auto [x, y, z] = start_of(start, {shift, shift.real()});
    return {static_cast<R>(x), static_cast<R>(y), static_cast<R>(z)};
  }

  const SpectralKernels<R>& kernels_;
  Pencil<R> p_;
  bool whole_;
  int64_t last_column_;  // that sweeps update at once
  ChainApplier<R> applier_;
  ChainLog left_, right_;
};

}  // namespace shunt::native
