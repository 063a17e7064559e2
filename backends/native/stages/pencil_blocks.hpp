// The diagonal blocks of a real generalised Schur form, as LAPACK has them. B's diagonal is positive. A 2 by
// 2 block holds a complex pair, and there B is diagonal.
#pragma once

#include "backends/native/stages/qz.hpp"
#include "backends/native/stages/schur_pair.hpp"

namespace shunt::native {

// An eigenvalue is `alpha` over `beta`.
struct Ratio {
  std::complex<double> alpha;
  double beta;
};

// The active blocks' elements are at most about 1.
template <class R>
class PencilBlocks {
 public:
  explicit PencilBlocks(const Pencil<R>& pencil) : p_(pencil), a_(p_.a), b_(p_.b) {}

  // False if a block is nearly defective, or B nearly singular.
  bool standardise(Ratio* values) const {
    for (int64_t k = 0; k < p_.n; ++k) {
      if (a_(k + 1, k) != 0 && !standardise_pair(k, values + k)) return false;
      if (a_(k + 1, k) != 0) {
        ++k;
      } else {
        make_positive(k);
        values[k] = {a_(k, k), b_(k, k)};
      }
    }
    return true;
  }

 private:
  static constexpr double epsilon = std::numeric_limits<R>::epsilon();

  void turn_rows(int64_t k, const Rotation& turn) const {
    for (int64_t j = k; j < p_.n; ++j) turn.apply(a_(k, j), a_(k + 1, j)), turn.apply(b_(k, j), b_(k + 1, j));
    for (int64_t i = 0; p_.q.data != nullptr && i < p_.n; ++i) turn.apply(p_.q(i, k), p_.q(i, k + 1));
  }

  void turn_columns(int64_t k, const Rotation& turn) const {
    for (int64_t i = 0; i < k + 2; ++i)
      turn.apply(a_(i, k), a_(i, k + 1)), turn.apply(b_(i, k), b_(i, k + 1));
    for (int64_t i = 0; p_.z.data != nullptr && i < p_.n; ++i) turn.apply(p_.z(i, k), p_.z(i, k + 1));
  }

  void make_positive(int64_t k) const {
    if (!(b_(k, k) < 0)) return;
    for (int64_t i = 0; i < k + 2; ++i) a_(i, k) = 0 - a_(i, k), b_(i, k) = 0 - b_(i, k);
    for (int64_t i = 0; p_.z.data != nullptr && i < p_.n; ++i) p_.z(i, k) = -p_.z(i, k);
  }

  // One rotation makes B's block symmetric, and one of Jacobi's makes that diagonal.
  void diagonalise(int64_t k) const {
    const Matrix<R> b = b_.from(k, k);
    const double determinant = double{b(0, 0)} * b(1, 1);
    turn_rows(k, Rotation(double{b(0, 0)} + b(1, 1), -b(0, 1)));
    const double gap = double{b(0, 0)} - b(1, 1), across = double{b(0, 1)} + b(1, 0);
    const Rotation jacobi(gap + std::copysign(norm_of(gap, across), gap), across);
    turn_rows(k, jacobi), turn_columns(k, jacobi);
    b(0, 1) = b(1, 0) = 0;
    const int64_t larger = std::abs(b(0, 0)) >= std::abs(b(1, 1)) ? 0 : 1;
    b(1 - larger, 1 - larger) = static_cast<R>(determinant / b(larger, larger));
    make_positive(k), make_positive(k + 1);
  }

  bool standardise_pair(int64_t k, Ratio* values) const {
    diagonalise(k);
    const Matrix<R> a = a_.from(k, k);
    const double first = b_(k, k), second = b_(k + 1, k + 1);
    if (!(std::min(first, second) > least_diagonal<R>)) return false;
    const double top = a(0, 0) / first, bottom = a(1, 1) / second, above = a(0, 1) / first,
                 below = a(1, 0) / second;
    const double size = std::abs(top) + std::abs(bottom) + imaginary_part(above, below);
    if (!(size > least_element<R>(1))) return false;
    const double mean = (top + bottom) / 2, half_gap = (top - bottom) / 2 / size,
                 product = above / size * (below / size), discriminant = half_gap * half_gap + product;
    // tgevc works this out again in its own way, and fails on a block that it then finds to be real.
    const double doubt = 12 * epsilon * (std::abs(half_gap) + epsilon + std::abs(product));
    if (discriminant >= -doubt)
      return split(k, mean + std::copysign(size * std::sqrt(std::max(discriminant, 0.0)), mean));

    // Near a defective eigenvalue, tgevc's vector would belong to a value that is too far from this one.
    const std::complex<double> value(mean, size * std::sqrt(-discriminant));
    const double error = size * (std::abs(half_gap) + std::abs(product)) / std::sqrt(-discriminant);
    if (error * std::max(first, second) > static_cast<double>(p_.active.size()) * (1 + std::abs(value)))
      return false;

    // Beta is what a complex Schur form would have: B's norm along the eigenvector, and then the rest.
    const Rotation along(std::abs(above), std::abs(value - top));
    const double beta = norm_of(first * along.c, second * along.s), other = first * second / beta;
    values[0] = {value * beta, beta}, values[1] = {std::conj(value) * other, other};
    return true;
  }

  // Makes both blocks triangular, with that eigenvalue first.
  bool split(int64_t k, double value) const {
    const Matrix<R> a = a_.from(k, k), b = b_.from(k, k);
    const double size_of_a =
        std::max({std::abs(a(0, 0)), std::abs(a(0, 1)), std::abs(a(1, 0)), std::abs(a(1, 1))});
    const bool trusts_b = std::abs(value) * std::max(b(0, 0), b(1, 1)) <= size_of_a;
    const Rotation by_top(a(0, 1), value * b(0, 0) - a(0, 0)), by_bottom(value * b(1, 1) - a(1, 1), a(1, 0));
    turn_columns(k, std::abs(by_top.r) > std::abs(by_bottom.r) ? by_top : by_bottom);
    turn_rows(k, trusts_b ? Rotation(b(0, 0), b(1, 0)) : Rotation(a(0, 0), a(1, 0)));
    const R dropped = std::abs(std::exchange(a(1, 0), R(0))) + std::abs(std::exchange(b(1, 0), R(0)));
    return dropped <= 32 * epsilon;
  }

  Pencil<R> p_;
  Matrix<R> a_, b_;
};

}  // namespace shunt::native
