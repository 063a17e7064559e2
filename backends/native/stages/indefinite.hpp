// The factorisation of a symmetric or Hermitian matrix with the pivots of Bunch and Kaufman, stored as
// LAPACK's sytrf leaves it, and solves by it.
#pragma once

#include <cmath>
#include <utility>

#include "backends/native/lapack/reflector.hpp"
#include "backends/native/scratch.hpp"
#include "backends/native/stages/crew.hpp"

namespace shunt::native {

// An upper triangle is eliminated from its last column, and a lower one from its first.
template <class T>
struct Indefinite {
  int64_t n;
  Matrix<T> a;
  int32_t* pivots;
  bool upper, hermitian;

  int64_t first() const { return upper ? n - 1 : 0; }
  int64_t step() const { return upper ? -1 : 1; }
  bool has(int64_t k) const { return k >= 0 && k < n; }
  // The indices that are eliminated after k.
  Range after(int64_t k) const { return upper ? Range{0, k} : Range{k + 1, n}; }
  T mirrored(T value) const { return conjugate(value, hermitian); }
  T on_diagonal(T value) const { return hermitian ? std::real(value) : value; }
};

// The inverse of a pivot block of order 2, scaled by its off-diagonal element so that nothing overflows.
template <class T>
struct PairInverse {
  // The block is (first, upper; lower, second).
  PairInverse(T first, T lower, T upper, T second)
      : by_upper(first / upper),
        by_lower(second / lower),
        first_factor(T(1) / (by_upper * by_lower - T(1)) / upper),
        second_factor(T(1) / (by_upper * by_lower - T(1)) / lower) {}

  // Multiplies the row (x, y) from the right.
  void apply(T& x, T& y) const {
    const T old_x = std::exchange(x, first_factor * (by_lower * x - y));
    y = second_factor * (by_upper * y - old_x);
  }

  T by_upper, by_lower, first_factor, second_factor;
};

// A panel's columns are brought up to date one by one, and the rest of the matrix after it.
template <class T>
class BunchKaufman : Indefinite<T> {
 public:
  BunchKaufman(const Crew& crew, const Indefinite<T>& matrix)
      : Indefinite<T>(matrix),
        team_(crew.team<T>()),
        width_(n <= 64     ? 8
               : n <= 320  ? 16
               : n <= 1200 ? 32
                           : 48),
        l_(n, width_ + 1),
        w_(n, width_ + 1) {}

  // Returns LAPACK's info.
  int64_t run() {
    int64_t info = 0;
    for (int64_t k = this->first(); this->has(k);) {
      for (held_ = 0; this->has(k) && held_ < width_;) {
        const int64_t size = eliminate(k);
        if (size == 1 && info == 0 && !(size_of(a(k, k)) > 0)) info = k + 1;
        held_ += size, k += size * step();
      }
      const Range rest = after(k - step());
      const Strided<T> w = w_.plain().from(rest.begin, 0);
      if (rest.size() > 0)
        team_.gemm({rest.size(), rest.size(), held_, T(-1), l_.plain().from(rest.begin, 0),
                    hermitian ? w.adjoint() : w.transposed(), T(1), a.from(rest.begin, rest.begin),
                    upper ? 'U' : 'L'});
    }
    return info;
  }

 private:
  using R = RealOf<T>;
  using Indefinite<T>::n, Indefinite<T>::a, Indefinite<T>::pivots, Indefinite<T>::upper,
      Indefinite<T>::hermitian, Indefinite<T>::after, Indefinite<T>::step, Indefinite<T>::mirrored;

  // Column j as it is now, in the rows from k on.
  void bring_up_to_date(int64_t k, int64_t j, T* column) const {
    const Range rows = after(k - step()), stored = after(j - step());
    std::copy_n(&a(stored.begin, j), stored.size(), column + stored.begin);
    for (int64_t i = k; i != j; i += step()) column[i] = mirrored(a(j, i));
    column[j] = this->on_diagonal(column[j]);
    Room<T, 64> factors;
    for (int64_t h = 0; h < held_; ++h) factors.data()[h] = mirrored(w_(j, h));
    team_.kernels.gemv(rows.size(), held_, T(-1), l_.plain().from(rows.begin, 0), {factors.data(), 1}, T(1),
                       {column + rows.begin, 1});
    column[j] = this->on_diagonal(column[j]);
  }

  int64_t largest_in(Range rows, const T* column) const {
    return rows.begin + team_.kernels.pivot_of(rows.size(), column + rows.begin);
  }

  // The order of the pivot block, and the index that becomes its last.
  std::pair<int64_t, int64_t> choose_pivot(int64_t k, T* column, T* other) const {
    const R balance = (1 + std::sqrt(R(17))) / 8, own = size_of(column[k]);
    if (after(k).size() == 0) return {1, k};
    const int64_t rival = largest_in(after(k), column);
    const R in_column = size_of(column[rival]);
    if (!(own < balance * in_column)) return {1, k};
    bring_up_to_date(k, rival, other);
    const Range rows = after(k - step());
    const T diagonal = std::exchange(other[rival], T(0));
    const R in_row = std::max(size_of(other[largest_in(rows, other)]), in_column);
    other[rival] = diagonal;
    if (own >= balance * in_column * (in_column / in_row) && own > 0) return {1, k};
    if (size_of(diagonal) < balance * in_row) return {2, rival};
    std::copy_n(other + rows.begin, rows.size(), column + rows.begin);
    return {1, rival};
  }

  // Of the matrix, only what stays is moved. LAPACK leaves the finished columns as they are.
  void exchange(int64_t leaving, int64_t staying, int64_t size) const {
    a(staying, staying) = a(leaving, leaving);
    for (int64_t i = leaving + step(); i != staying; i += step()) a(staying, i) = mirrored(a(i, leaving));
    const Range rows = after(staying);
    std::copy_n(&a(rows.begin, leaving), rows.size(), &a(rows.begin, staying));
    for (int64_t h = 0; h < held_; ++h) std::swap(l_(leaving, h), l_(staying, h));
    for (int64_t h = 0; h < held_ + size; ++h) std::swap(w_(leaving, h), w_(staying, h));
  }

  // Returns the order of the pivot block.
  int64_t eliminate(int64_t k) const {
    T *const column = &w_(0, held_), *const other = &w_(0, held_ + 1);
    bring_up_to_date(k, k, column);
    const auto [size, chosen] = choose_pivot(k, column, other);
    const int64_t last = k + (size - 1) * step();
    if (chosen != last) exchange(last, chosen, size);
    pivots[k] = pivots[last] = static_cast<int32_t>(size == 1 ? chosen + 1 : -chosen - 1);
    const Range rows = after(last);
    a(k, k) = column[k];
    if (size == 1) {
      std::copy_n(column + rows.begin, rows.size(), &a(rows.begin, k));
      if (column[k] != T(0)) team_.kernels.divide(rows.size(), column[k], &a(rows.begin, k));
    } else {
      a(last, k) = column[last], a(last, last) = other[last];
      const PairInverse<T> inverse(column[k], column[last], mirrored(column[last]), other[last]);
      for (int64_t i = rows.begin; i < rows.end; ++i)
        inverse.apply(a(i, k) = column[i], a(i, last) = other[i]);
    }
    for (int64_t h = 0; h < size; ++h)
      std::copy_n(&a(rows.begin, k + h * step()), rows.size(), &l_(rows.begin, held_ + h));
    return size;
  }

  const Team<T> team_;
  const int64_t width_;
  // The panel's multipliers, and those times the pivots, with the rows in their present order.
  const OwnMatrix<T> l_, w_;
  int64_t held_ = 0;
};

// Whether they are such as a factorisation leaves, and so keep a solve inside its arrays, and each block of
// order 2 can be scaled.
template <class T>
bool has_valid_pivots(const Indefinite<T>& f) {
  for (int64_t k = f.first(); f.has(k); k += f.step()) {
    const int64_t pivot = f.pivots[k];
    if (!f.has(std::abs(pivot) - 1)) return false;
    if (pivot > 0) continue;
    k += f.step();
    if (!f.has(k) || f.pivots[k] != pivot || size_of(f.a(k, k - f.step())) < least_beta<RealOf<T>>)
      return false;
  }
  return true;
}

// B = inverse(A) B, in those columns.
template <class T>
void solve_indefinite(const Kernels<T>& kernels, const Indefinite<T>& f, Matrix<T> b, Range columns) {
  const Matrix<T> a = f.a;
  for (int64_t k = f.first(), last = 0; f.has(k); k = last + f.step()) {
    last = f.pivots[k] > 0 ? k : k + f.step();
    const Range rows = f.after(last);
    for (int64_t j = columns.begin; j < columns.end; ++j) {
      std::swap(b(last, j), b(std::abs(f.pivots[k]) - 1, j));
      for (int64_t i = std::min(k, last); i <= std::max(k, last); ++i) {
        const T factor = -b(i, j);
        kernels.axpy(rows.size(), &factor, &a(rows.begin, i), &b(rows.begin, j));
      }
    }
    if (last == k) {
      for (int64_t j = columns.begin; j < columns.end; ++j) b(k, j) /= f.on_diagonal(a(k, k));
    } else {
      const PairInverse<T> transposed(a(k, k), f.mirrored(a(last, k)), a(last, k), a(last, last));
      for (int64_t j = columns.begin; j < columns.end; ++j) transposed.apply(b(k, j), b(last, j));
    }
  }
  const auto dot = f.hermitian ? kernels.dotc : kernels.dot;
  for (int64_t last = f.n - 1 - f.first(), k = 0; f.has(last); last = k - f.step()) {
    k = f.pivots[last] > 0 ? last : last - f.step();
    const Range rows = f.after(last);
    for (int64_t j = columns.begin; j < columns.end; ++j) {
      for (int64_t i = std::min(k, last); i <= std::max(k, last); ++i)
        b(i, j) -= dot(rows.size(), nullptr, &a(rows.begin, i), &b(rows.begin, j));
      std::swap(b(last, j), b(std::abs(f.pivots[k]) - 1, j));
    }
  }
}

}  // namespace shunt::native
