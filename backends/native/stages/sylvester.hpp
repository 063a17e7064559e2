// Sylvester's equation A X + sign X B = C for matrices in Schur form, halved onto products.
#pragma once

#include <array>

#include "backends/native/team.hpp"

namespace shunt::native {

// A matrix in Schur form, or its adjoint. `upper` describes the view.
template <class T>
struct SchurView {
  Strided<T> matrix;
  bool upper;

  // Whether a real block of order 2 spans i - 1 and i.
  bool joins(int64_t i) const {
    return parts<T> == 1 && (upper ? matrix(i, i - 1) : matrix(i - 1, i)) != T(0);
  }

  bool has_overlapping_blocks(int64_t order) const {
    for (int64_t i = 2; i < order; ++i) {
      if (joins(i - 1) && joins(i)) return true;
    }
    return false;
  }

  // In the order in which they can be solved for.
  std::array<Range, 2> halves(Range some, bool forwards) const {
    int64_t middle = some.begin + halve(some.size());
    if (joins(middle)) --middle;
    const Range first{some.begin, middle}, second{middle, some.end};
    return {forwards ? first : second, forwards ? second : first};
  }

  // Takes the next diagonal block off `left`.
  Range take_block(Range& left, bool forwards) const {
    const int64_t size = left.size() > 1 && joins(forwards ? left.begin + 1 : left.end - 1) ? 2 : 1;
    if (forwards) return left.begin += size, Range{left.begin - size, left.begin};
    return left.end -= size, Range{left.end, left.end + size};
  }
};

template <class T>
struct Sylvester {
  using R = RealOf<T>;

  Team<T> team;
  SchurView<T> a, b;
  R sign, least_pivot;
  Matrix<T> x;  // C at first

  // False, with X half written, if A and -sign B have eigenvalues that are too close.
  bool solve(Range rows, Range columns) const {
    constexpr int64_t longest_base = 8;
    if (std::max(rows.size(), columns.size()) <= longest_base) return solve_by_blocks(rows, columns);
    if (rows.size() >= columns.size()) {
      const auto [first, second] = a.halves(rows, !a.upper);
      if (!solve(first, columns)) return false;
      team.gemm({second.size(), columns.size(), first.size(), T(-1), a.matrix.from(second.begin, first.begin),
                 x.plain().from(first.begin, columns.begin), T(1), x.from(second.begin, columns.begin)});
      return solve(second, columns);
    }
    const auto [first, second] = b.halves(columns, b.upper);
    if (!solve(rows, first)) return false;
    team.gemm({rows.size(), second.size(), first.size(), T(-sign), x.plain().from(rows.begin, first.begin),
               b.matrix.from(first.begin, second.begin), T(1), x.from(rows.begin, second.begin)});
    return solve(rows, second);
  }

  bool solve_by_blocks(Range rows, Range columns) const {
    for (Range later_columns = columns; later_columns.size() > 0;) {
      const Range some_columns = b.take_block(later_columns, b.upper);
      for (Range later_rows = rows; later_rows.size() > 0;) {
        const Range some_rows = a.take_block(later_rows, !a.upper);
        if (!solve_block(some_rows, some_columns)) return false;
        subtract(later_rows, some_columns, some_rows, 1, a.matrix, x.plain());
      }
      subtract(rows, later_columns, some_columns, sign, x.plain(), b.matrix);
    }
    return true;
  }

  void subtract(Range rows, Range columns, Range terms, R factor, Strided<T> left, Strided<T> right) const {
    for (int64_t l = terms.begin; l < terms.end; ++l) {
      for (int64_t j = columns.begin; j < columns.end; ++j) {
        const T multiple = factor * right(l, j);
        for (int64_t i = rows.begin; i < rows.end; ++i) x(i, j) -= left(i, l) * multiple;
      }
    }
  }

  bool solve_block(Range rows, Range columns) const {
    const int64_t i = rows.begin, j = columns.begin;
    if constexpr (parts<T> == 1) {
      if (rows.size() == 2) return columns.size() == 2 ? eliminate<2, 2>(i, j) : eliminate<2, 1>(i, j);
      if (columns.size() == 2) return eliminate<1, 2>(i, j);
    }
    const T pivot = a.matrix(i, i) + sign * b.matrix(j, j);
    x(i, j) *= T(1) / pivot;
    return size_of(pivot) > least_pivot;
  }

  // The block's elements are the unknowns of one system, which gets complete pivoting.
  template <int m, int n>
  bool eliminate(int64_t top, int64_t left) const {
    constexpr int order = m * n;
    std::array<std::array<T, order + 1>, order> system{};
    std::array<T*, order> unknowns{};
    for (int row = 0; row < order; ++row) {
      const int i = row % m, j = row / m;
      for (int l = 0; l < m; ++l) system[row][l + j * m] += a.matrix(top + i, top + l);
      for (int l = 0; l < n; ++l) system[row][i + l * m] += sign * b.matrix(left + l, left + j);
      system[row][order] = *(unknowns[row] = &x(top + i, left + j));
    }
    for (int k = 0; k < order; ++k) {
      int row = k, column = k;
      R largest = 0;
      for (int i = k; i < order; ++i) {
        for (int j = k; j < order; ++j) {
          if (size_of(system[i][j]) > largest) largest = size_of(system[i][j]), row = i, column = j;
        }
      }
      if (!(largest > least_pivot)) return false;
      std::swap(system[k], system[row]), std::swap(unknowns[k], unknowns[column]);
      for (auto& equation : system) std::swap(equation[k], equation[column]);
      system[k][k] = 1 / system[k][k];
      for (int i = k + 1; i < order; ++i) {
        const T multiple = system[i][k] * system[k][k];
        for (int j = k + 1; j <= order; ++j) system[i][j] -= multiple * system[k][j];
      }
    }
    for (int k = order - 1; k >= 0; --k) {
      const T value = *unknowns[k] = system[k][order] * system[k][k];
      for (int i = 0; i < k; ++i) system[i][order] -= system[i][k] * value;
    }
    return true;
  }
};

}  // namespace shunt::native
