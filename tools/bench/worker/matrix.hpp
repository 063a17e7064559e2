// The checks' own linear algebra, which uses no BLAS. Both sides of a matrix equation are applied to one
// random vector, so that a check costs no more than reading the operands.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/worker/array.hpp"

namespace shunt::tools {

// A sum, with the summed squares of its terms: their root is the scale of its rounding error.
struct Sum {
  Number value;
  double squares = 0;
};

using Vector = std::vector<Sum>;

// A way to read an array as a matrix.
class Matrix {
 public:
  explicit Matrix(const Array& array);
  static Matrix banded(const Array& array, int64_t rows, int64_t below, int64_t above);
  static Matrix packed(const Array& array, int64_t order, char uplo);

  // Each of these reads only the entries on the `uplo` side. A `diag` of 'U' takes the diagonal as ones.
  Matrix triangular(char uplo, char diag = 'N') const;
  Matrix symmetric(char uplo) const;
  Matrix hermitian(char uplo) const;

  // The first rows and columns.
  Matrix corner(int64_t rows, int64_t columns) const;

  // `trans` is 'N', 'T' or 'C'. It comes after the other views.
  Matrix transposed(char trans) const;

  int64_t rows() const { return trans_ == 'N' ? rows_ : columns_; }
  int64_t columns() const { return trans_ == 'N' ? columns_ : rows_; }
  double squared_norm() const;  // Frobenius
  Vector operator*(const Vector& vector) const;

  // Calls `visit(row, column, index in the array)` for each entry that is read from the array.
  template <class Visit>
  void for_each_stored(Visit visit) const {
    for (int64_t j = 0; j < columns_; ++j) {
      const int64_t start = column_start(j);
      const int64_t end = std::min(rows_, j + below_ + 1);
      for (int64_t i = std::max<int64_t>(0, j - above_); i < end; ++i) visit(i, j, start + i);
    }
  }

 private:
  enum class Storage : uint8_t { full, banded, packed_upper, packed_lower };
  enum class Mirror : uint8_t { none, plain, conjugate };

  // Where row 0 of column `j` is, or would be.
  int64_t column_start(int64_t j) const;

  template <class Visit>
  void for_each_entry(Visit visit) const;

  Array array_;
  int64_t rows_, columns_;
  int64_t below_, above_;  // how many diagonals are read
  int64_t diagonal_row_ = 0;
  Storage storage_ = Storage::full;
  Mirror mirror_ = Mirror::none;
  bool unit_ = false;
  char trans_ = 'N';
};

// Random, with no element near zero, so that every entry of a matrix weighs in its product.
Vector probe(int64_t size);

Vector elements(const Array& array);
Vector operator+(Vector left, const Vector& right);
Vector operator*(double factor, Vector vector);

}  // namespace shunt::tools
