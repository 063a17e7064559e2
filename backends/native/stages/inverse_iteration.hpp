// Eigenvectors of a tridiagonal matrix for given eigenvalues, by inverse iteration on several at once.
#pragma once

#include <cmath>
#include <limits>

#include "backends/native/stages/crew.hpp"

namespace shunt::native {

// It works in double precision. `R` is that of the eigenvalues.
template <class R>
class InverseIteration {
 public:
  // The matrix is finite, and `values` ascend.
  InverseIteration(const Crew& crew, int64_t n, const R* diagonal, const R* off_diagonal, int64_t count,
                   const R* values)
      : kernels_(kernels_for<double>(crew.unit)),
        n_(n),
        count_(count),
        diagonal_(n),
        off_diagonal_(n),
        values_(count),
        factors_(n * pairs),
        x_(n * pairs),
        vectors_(n, count) {
    double norm = std::numeric_limits<double>::min();
    for (int64_t i = 0; i < n; ++i) {
      diagonal_[i] = diagonal[i], off_diagonal_[i] = i + 1 < n ? off_diagonal[i] : 0;
      norm = std::max(norm, std::abs(diagonal_[i]) + std::abs(off_diagonal_[i]) +
                                (i > 0 ? std::abs(off_diagonal_[i - 1]) : 0));
    }
    const double scale = std::ldexp(1.0, -std::ilogb(norm));
    for (int64_t i = 0; i < n; ++i) diagonal_[i] *= scale, off_diagonal_[i] *= scale;
    for (int64_t j = 0; j < count; ++j) values_[j] = values[j] * scale;
  }

  // False if a residual stays too large, as it does for eigenvalues that were found only roughly.
  bool run() {
    // Vectors of nearer eigenvalues would converge to one, and those that are less near are not orthogonal
    // enough by themselves.
    const double near = std::sqrt(epsilon), less_near = 2 * std::max(1e-3, 1 / static_cast<double>(n_));
    for (int64_t first = 0; first < count_; first += width) {
      const Range group{first, std::min(first + width, count_)};
      factor(group);
      for (int64_t j = group.begin; j < group.end; ++j) draw(j);
      for (const double reach : {near, near, less_near}) {
        solve(group);
        for (int64_t j = group.begin; j < group.end; ++j) orthonormalise(j, reach);
      }
      for (int64_t j = group.begin; j < group.end; ++j) {
        if (!(residual_of(j) <= 8 * std::sqrt(static_cast<double>(n_)) * epsilon)) return false;
      }
    }
    return true;
  }

  // As in LAPACK, the largest element of each is positive.
  template <class T>
  void write(Matrix<T> z) const {
    for (int64_t j = 0; j < count_; ++j) {
      const double* vector = &vectors_(0, j);
      const double sign = std::copysign(1.0, vector[kernels_.pivot_of(n_, vector)]);
      for (int64_t i = 0; i < n_; ++i) z(i, j) = static_cast<R>(sign * vector[i]);
    }
  }

 private:
  // Every processor has vectors of two. Four of them hide the time that a division takes.
  using Pair [[gnu::vector_size(16)]] = double;
  static constexpr int64_t pairs = 4, width = 2 * pairs;
  static constexpr double epsilon = std::numeric_limits<R>::epsilon();

  // One step of an LU factorisation with exchanges of rows.
  struct Step {
    Pair exchanged;  // 1 or 0
    Pair multiplier, reciprocal, next, after_next;
  };
  struct Element {
    Pair value;
  };

  static Pair both(double x) { return Pair{x, x}; }

  // Equal eigenvalues get shifts a little apart.
  void factor(Range group) {
    std::array<Element, pairs> shifts{}, heads{}, tails{};
    for (int64_t lane = 0; lane < width; ++lane) {
      const int64_t j = group.begin + lane;
      if (j < group.end)
        shift_ = j == 0 ? values_[0] : std::max(values_[j], shift_ + 4 * epsilon * std::abs(shift_));
      shifts[lane / 2].value[lane % 2] = shift_;
    }
    for (int64_t p = 0; p < pairs; ++p)
      heads[p] = {diagonal_[0] - shifts[p].value}, tails[p] = {both(off_diagonal_[0])};
    const Pair zero = both(0);
    for (int64_t i = 0; i < n_; ++i) {
      const int64_t below = std::min(i + 1, n_ - 1);
      const Pair left = both(off_diagonal_[i]), right = both(off_diagonal_[below]);
      for (int64_t p = 0; p < pairs; ++p) {
        Pair &head = heads[p].value, &tail = tails[p].value;
        const Pair middle = diagonal_[below] - shifts[p].value;
        const auto exchanges = left * left > head * head;
        const Pair pivot = exchanges ? left : head;
        Step& step = factors_[i * pairs + p];
        step.exchanged = exchanges ? both(1) : zero;
        step.reciprocal = 1 / (pivot * pivot > both(0x1p-400) ? pivot : both(0x1p-52));
        step.multiplier = (exchanges ? head : left) * step.reciprocal;
        step.next = exchanges ? middle : tail;
        step.after_next = exchanges ? right : zero;
        head = (exchanges ? tail : middle) - step.multiplier * step.next;
        tail = (exchanges ? zero : right) - step.multiplier * step.after_next;
      }
    }
  }

  void draw(int64_t j) {
    for (int64_t i = 0; i < n_; ++i) {
      seed_ = seed_ * 6364136223846793005 + 1;  // Knuth's multiplier
      vectors_(i, j) = static_cast<double>(static_cast<int64_t>(seed_)) * 0x1p-63;
    }
  }

  // Spare lanes repeat the last vector.
  void solve(Range group) {
    std::array<double*, width> columns{};
    for (int64_t lane = 0; lane < width; ++lane)
      columns[lane] = &vectors_(0, std::min(group.begin + lane, group.end - 1));
    const auto row = [&](int64_t i, int64_t p) { return Pair{columns[2 * p][i], columns[2 * p + 1][i]}; };
    std::array<Element, pairs> carried{}, second{}, third{};
    for (int64_t p = 0; p < pairs; ++p) carried[p] = {row(0, p)};
    for (int64_t i = 0; i < n_; ++i) {
      for (int64_t p = 0; p < pairs; ++p) {
        const Step& step = factors_[i * pairs + p];
        const auto exchanges = step.exchanged != both(0);
        const Pair below = row(std::min(i + 1, n_ - 1), p), kept = exchanges ? below : carried[p].value;
        x_[i * pairs + p] = {kept};
        carried[p] = {(exchanges ? carried[p].value : below) - step.multiplier * kept};
      }
    }
    for (int64_t i = n_ - 1; i >= 0; --i) {
      for (int64_t p = 0; p < pairs; ++p) {
        const Step& step = factors_[i * pairs + p];
        const Pair x =
            (x_[i * pairs + p].value - step.after_next * third[p].value - step.next * second[p].value) *
            step.reciprocal;
        third[p] = std::exchange(second[p], Element{x});
        columns[2 * p][i] = x[0], columns[2 * p + 1][i] = x[1];
      }
    }
  }

  // Returns the norm that it had.
  double normalise(double* vector) const {
    const double norm = kernels_.nrm2(n_, nullptr, vector, nullptr), factor = 1 / norm;
    kernels_.scal(n_, &factor, vector, nullptr);
    return norm;
  }

  // A second pass follows one that has cancelled most of the vector.
  void orthonormalise(int64_t j, double reach) {
    double* vector = &vectors_(0, j);
    const int64_t first = std::lower_bound(&values_[0], &values_[j], values_[j] - reach) - &values_[0];
    normalise(vector);
    for (int pass = 0; pass < 2 && first < j; ++pass) {
      for (int64_t other = first; other < j; ++other) {
        const double share = -kernels_.dot(n_, nullptr, &vectors_(0, other), vector);
        kernels_.axpy(n_, &share, &vectors_(0, other), vector);
      }
      if (normalise(vector) > 0.5) return;
    }
  }

  double residual_of(int64_t j) const {
    const double* x = &vectors_(0, j);
    double sum = 0, from_above = 0;
    for (int64_t i = 0; i < n_; ++i) {
      const double element = std::exchange(from_above, off_diagonal_[i] * x[i]) +
                             (diagonal_[i] - values_[j]) * x[i] +
                             off_diagonal_[i] * x[std::min(i + 1, n_ - 1)];
      sum += element * element;
    }
    return std::sqrt(sum);
  }

  const Kernels<double>& kernels_;
  int64_t n_, count_;
  Buffer<double> diagonal_, off_diagonal_, values_;  // scaled to a norm of 1 to 2
  Buffer<Step> factors_;
  Buffer<Element> x_;
  OwnMatrix<double> vectors_;
  double shift_ = 0;
  uint64_t seed_ = 1;
};

}  // namespace shunt::native
