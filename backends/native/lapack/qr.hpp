// Householder QR, with LAPACK's reflectors and signs. A panel is factorised by recursion, as I - V T V'.
#pragma once

#include <cmath>
#include <limits>

#include "backends/native/lapack/look_ahead.hpp"
#include "backends/native/scratch.hpp"

namespace shunt::native {

// Turns x, of length n, into beta and then the tail of v, so that (I - tau v v')' x = (beta, 0, ...). Returns
// tau.
template <class T>
T make_reflector(const Kernels<T>& kernels, int64_t n, T* x) {
  using R = RealOf<T>;
  constexpr R tiny = std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon() * 2, huge = 1 / tiny;
  const R tail = kernels.nrm2(n - 1, nullptr, x + 1, nullptr);
  if (tail == 0 && std::imag(x[0]) == 0) return 0;
  T both[] = {x[0], tail};
  const R beta = -std::copysign(kernels.nrm2(2, nullptr, both, nullptr), std::real(x[0]));
  if (beta != 0 && std::isless(std::abs(beta), tiny)) {
    kernels.real_scal(n, &huge, x, nullptr);
    const T tau = make_reflector(kernels, n, x);
    x[0] *= tiny;
    return tau;
  }
  const T tau = (beta - x[0]) / beta, factor = T(1) / (x[0] - beta);
  kernels.scal(n - 1, &factor, x + 1, nullptr);
  x[0] = beta;
  return tau;
}

// While a panel is in use, its part of R is kept aside, and zeros and ones stand there. V is then a plain
// matrix.
template <class T>
class Panel {
 public:
  // `room` has twice the square of the width.
  Panel(int64_t m, int64_t width, Matrix<T> v, T* room)
      : m_(m), width_(width), v_(v), t_{room, width}, r_{room + width * width, width} {}

  // `applied` says whether `apply` will follow.
  void factor(const Team<T>& team, T* tau, bool applied) const { factor(team, {0, width_}, tau, applied); }

  void apply(const Team<T>& team, int64_t columns, Matrix<T> c) const {
    apply(team, {0, width_}, columns, c);
  }

  void put_back_r() const {
    for (int64_t j = 0; j < width_; ++j) std::copy_n(&r_(0, j), j + 1, &v_(0, j));
  }

 private:
  void factor(const Team<T>& team, Range part, T* tau, bool needs_t) const {
    if (part.size() <= base_width) return factor_by_columns(team.kernels, part, tau, needs_t);
    const Range left{part.begin, part.begin + halve(part.size())}, right{left.end, part.end};
    factor(team, left, tau, true);
    apply(team, left, right.size(), v_.from(0, right.begin));
    factor(team, right, tau, needs_t);
    if (!needs_t) return;
    const Matrix<T> corner = t_.from(left.begin, right.begin);
    const Matrix<T> below = v_.from(right.begin, 0);
    team.gemm({left.size(), right.size(), m_ - right.begin, T(1), below.from(0, left.begin).adjoint(),
               below.plain().from(0, right.begin), T(0), corner});
    team.kernels.triangular({false, true, true, false, left.size(), right.size(), T(-1),
                             t_.plain().from(left.begin, left.begin), corner});
    team.kernels.triangular({false, false, true, false, left.size(), right.size(), T(1),
                             t_.plain().from(right.begin, right.begin), corner});
  }

  void factor_by_columns(const Kernels<T>& kernels, Range part, T* tau, bool needs_t) const {
    for (int64_t j = part.begin; j < part.end; ++j) {
      T* v = &v_(j, j);
      tau[j] = t_(j, j) = make_reflector(kernels, m_ - j, v);
      for (int64_t i = 0; i <= j; ++i) r_(i, j) = std::exchange(v_(i, j), T(i == j ? 1 : 0));
      // One pass gives the products of v with the reflectors before it and with the columns after it.
      T products[base_width];
      const int64_t first = needs_t ? part.begin : j + 1;
      const auto product = [&](int64_t column) -> T& { return products[column - part.begin]; };
      kernels.gemv(part.end - first, m_ - j, T(1), v_.from(j, first).adjoint(), {v, 1}, T(0),
                   {products + (first - part.begin), 1});
      if (tau[j] != T(0))
        kernels.ger(m_ - j, part.end - j - 1, -conjugate(tau[j]), {v, 1},
                    {products + (j + 1 - part.begin), 1}, true, v_.from(j, j + 1));
      for (int64_t i = first; i < j; ++i) {
        T sum = 0;
        for (int64_t k = i; k < j; ++k) sum += t_(i, k) * product(k);
        t_(i, j) = -tau[j] * sum;
      }
    }
  }

  // C = Q' C, by that part of the reflectors.
  void apply(const Team<T>& team, Range part, int64_t columns, Matrix<T> c) const {
    const int64_t rows = m_ - part.begin, width = part.size();
    const Matrix<T> v = v_.from(part.begin, part.begin);
    Scratch scratch(width * columns * sizeof(T));
    const Matrix<T> w{scratch.data<T>(), width};
    const int64_t step = scratch.size<T>() / width;
    for (int64_t j = 0; j < columns; j += step) {
      const int64_t count = std::min(step, columns - j);
      const Matrix<T> some = c.from(part.begin, j);
      team.gemm({width, count, rows, T(1), v.adjoint(), some.plain(), T(0), w});
      team.kernels.triangular(
          {false, true, false, false, width, count, T(1), t_.from(part.begin, part.begin).adjoint(), w});
      team.gemm({rows, count, width, T(-1), v.plain(), w.plain(), T(1), some});
    }
  }

  int64_t m_, width_;
  Matrix<T> v_, t_, r_;
};

// The zeros in a panel would spread an infinity or a NaN into finished parts of R, and a reflector's sums
// reach a few times the norm of its column.
template <class T>
bool has_moderate_columns(const Kernels<T>& kernels, int64_t m, int64_t n, Matrix<T> a) {
  constexpr RealOf<T> most = std::numeric_limits<RealOf<T>>::max() / 16;
  for (int64_t j = 0; j < n; ++j) {
    if (!std::isless(kernels.nrm2(m, nullptr, &a(0, j), nullptr), most)) return false;
  }
  return true;
}

// False, with nothing changed, if it lacks memory or the matrix is not moderate.
template <class T>
bool householder_qr(const Team<T>& team, int64_t m, int64_t n, Matrix<T> a, T* tau) {
  const int64_t rank = std::min(m, n);
  const int64_t width = std::min<int64_t>(n <= 64 ? 8 : n <= 200 ? 24 : 48, rank);
  // Two panels are in use at a time.
  Scratch scratch(4 * width * width * sizeof(T));
  if (scratch.size<T>() < 4 * width * width || !has_moderate_columns(team.kernels, m, n, a)) return false;
  const auto panel_at = [&](int64_t j) {
    return Panel<T>(m - j, std::min(width, rank - j), a.from(j, j),
                    scratch.data<T>() + j / width % 2 * 2 * width * width);
  };
  const Team<T> one = team.alone();
  factor_by_panels(
      team, m, n, width,
      [&](Range panel) {
        if (panel.begin >= 2 * width) panel_at(panel.begin - 2 * width).put_back_r();
        panel_at(panel.begin).factor(one, tau + panel.begin, panel.end < n);
      },
      [&](Range panel, Range columns) {
        panel_at(panel.begin).apply(one, columns.size(), a.from(panel.begin, columns.begin));
      });
  const int64_t last = (rank - 1) / width * width;
  if (last > 0) panel_at(last - width).put_back_r();
  panel_at(last).put_back_r();
  return true;
}

}  // namespace shunt::native
