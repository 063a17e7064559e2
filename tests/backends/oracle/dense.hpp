// Matrices by plain loops in complex double precision with wider sums, and the ways in which the BLAS stores
// them.
#pragma once

#include <complex>
#include <cstdint>
#include <vector>

namespace shunt::test {

using Number = std::complex<double>;

// Summed in long double, which has at least 11 bits more than any routine under test. Where that type is
// software, as on Arm, it only adds up short runs that were summed in double.
Number wide_dot(int64_t n, const Number* x, const Number* y);

class Dense {
 public:
  Dense(int64_t rows, int64_t columns) : rows_(rows), columns_(columns), values_(rows * columns) {}

  int64_t rows() const { return rows_; }
  int64_t columns() const { return columns_; }
  Number& operator()(int64_t i, int64_t j) { return values_[i + j * rows_]; }
  Number operator()(int64_t i, int64_t j) const { return values_[i + j * rows_]; }
  const Number* column(int64_t j) const { return values_.data() + j * rows_; }

  // Frobenius.
  double norm() const {
    long double sum = 0;
    for (const Number& value : values_) sum += std::norm(std::complex<long double>(value));
    return static_cast<double>(std::sqrt(sum));
  }

  // `trans` is 'N', 'T' or 'C'.
  Dense transposed(char trans) const {
    if (trans == 'N') return *this;
    Dense result(columns_, rows_);
    for (int64_t j = 0; j < columns_; ++j) {
      for (int64_t i = 0; i < rows_; ++i) result(j, i) = trans == 'C' ? conj((*this)(i, j)) : (*this)(i, j);
    }
    return result;
  }

  // The symmetric ('T') or Hermitian ('C') matrix of which this holds one triangle.
  Dense mirrored(char trans) const {
    Dense result = *this + transposed(trans);
    for (int64_t i = 0; i < rows_; ++i) result(i, i) /= 2;
    return result;
  }

  friend Dense operator+(Dense left, const Dense& right) {
    for (size_t i = 0; i < left.values_.size(); ++i) left.values_[i] += right.values_[i];
    return left;
  }

  // Zero times anything is zero, as a beta of zero requires.
  friend Dense operator*(Number factor, Dense matrix) {
    for (Number& value : matrix.values_) value = factor == 0.0 ? 0 : factor * value;
    return matrix;
  }

  friend Dense operator*(const Dense& left, const Dense& right) {
    const Dense rows = left.transposed('T');
    Dense result(left.rows_, right.columns_);
    for (int64_t j = 0; j < right.columns_; ++j) {
      for (int64_t i = 0; i < left.rows_; ++i)
        result(i, j) = wide_dot(left.columns_, rows.column(i), right.column(j));
    }
    return result;
  }

 private:
  int64_t rows_, columns_;
  std::vector<Number> values_;
};

struct Layout {
  enum class Storage : uint8_t { full, banded, packed, vector };

  Storage storage = Storage::full;
  int64_t rows = 0, columns = 0;
  int64_t below = INT32_MAX, above = INT32_MAX;  // how many diagonals are stored
  int64_t ld = 1;                                // or a vector's increment
  bool row_major = false;

  // The least leading dimension.
  int64_t height() const {
    return std::max<int64_t>(storage == Storage::banded ? below + above + 1 : row_major ? columns : rows, 1);
  }

  // In elements, up to the last one that belongs to it.
  int64_t span() const {
    if (rows == 0 || columns == 0) return 0;
    if (storage == Storage::vector) return (rows - 1) * std::abs(ld) + 1;
    if (storage == Storage::packed) return rows * (rows + 1) / 2;
    return ((row_major ? rows : columns) - 1) * ld + height();
  }

  int64_t position(int64_t i, int64_t j) const {
    if (storage == Storage::vector) return (ld > 0 ? i : i - (rows - 1)) * ld;
    if (row_major) std::swap(i, j);
    const int64_t before_diagonal = row_major ? below : above;
    if (storage == Storage::full) return i + j * ld;
    if (storage == Storage::banded) return before_diagonal + i - j + j * ld;
    return i + (before_diagonal > 0 ? j * (j + 1) : j * (2 * rows - j - 1)) / 2;
  }

  // Calls `visit(row, column, position)` for each stored entry.
  template <class Visit>
  void for_each(Visit visit) const {
    for (int64_t j = 0; j < columns; ++j) {
      const int64_t end = std::min(rows, j + below + 1);
      for (int64_t i = std::max<int64_t>(j - above, 0); i < end; ++i) visit(i, j, position(i, j));
    }
  }
};

}  // namespace shunt::test
