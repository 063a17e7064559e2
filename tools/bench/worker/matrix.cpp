#include "tools/bench/worker/matrix.hpp"

#include "tools/bench/random.hpp"

namespace shunt::tools {

Matrix::Matrix(const Array& array)
    : array_(array),
      rows_(array.extent.rows),
      columns_(array.extent.columns),
      below_(rows_),
      above_(columns_) {}

Matrix Matrix::banded(const Array& array, int64_t rows, int64_t below, int64_t above) {
  Matrix matrix(array);
  matrix.storage_ = Storage::banded;
  matrix.rows_ = rows;
  matrix.below_ = below;
  matrix.above_ = matrix.diagonal_row_ = above;
  return matrix;
}

Matrix Matrix::packed(const Array& array, int64_t order, char uplo) {
  Matrix matrix(array);
  matrix.storage_ = uplo == 'U' ? Storage::packed_upper : Storage::packed_lower;
  matrix.rows_ = matrix.columns_ = matrix.below_ = matrix.above_ = order;
  return matrix.triangular(uplo);
}

Matrix Matrix::triangular(char uplo, char diag) const {
  Matrix matrix = *this;
  (uplo == 'U' ? matrix.below_ : matrix.above_) = 0;
  matrix.unit_ = diag == 'U';
  return matrix;
}

Matrix Matrix::symmetric(char uplo) const {
  Matrix matrix = triangular(uplo);
  matrix.mirror_ = Mirror::plain;
  return matrix;
}

Matrix Matrix::hermitian(char uplo) const {
  Matrix matrix = triangular(uplo);
  matrix.mirror_ = Mirror::conjugate;
  return matrix;
}

Matrix Matrix::corner(int64_t rows, int64_t columns) const {
  Matrix matrix = *this;
  matrix.rows_ = rows;
  matrix.columns_ = columns;
  return matrix;
}

Matrix Matrix::transposed(char trans) const {
  Matrix matrix = *this;
  matrix.trans_ = trans;
  return matrix;
}

int64_t Matrix::column_start(int64_t j) const {
  switch (storage_) {
    case Storage::full: return j * array_.extent.rows;
    case Storage::banded: return j * array_.extent.rows + diagonal_row_ - j;
    case Storage::packed_upper: return j * (j + 1) / 2;
    default: return j * (2 * rows_ - j - 1) / 2;
  }
}

// Calls `visit(row, column, value)` for each entry that can be other than zero, before transposition.
template <class Visit>
void Matrix::for_each_entry(Visit visit) const {
  for_each_stored([&](int64_t i, int64_t j, int64_t index) {
    const Number value = i == j && unit_ ? 1 : array_[index];
    visit(i, j, value);
    if (i != j && mirror_ != Mirror::none) visit(j, i, mirror_ == Mirror::conjugate ? conj(value) : value);
  });
}

double Matrix::squared_norm() const {
  double sum = 0;
  for_each_entry([&](int64_t /*row*/, int64_t /*column*/, Number value) { sum += norm(value); });
  return sum;
}

Vector Matrix::operator*(const Vector& vector) const {
  Vector product(rows());
  for_each_entry([&](int64_t i, int64_t j, Number value) {
    if (trans_ != 'N') std::swap(i, j);
    product[i].value += (trans_ == 'C' ? conj(value) : value) * vector[j].value;
    product[i].squares += norm(value) * vector[j].squares;
  });
  return product;
}

Vector probe(int64_t size) {
  Random random(0);
  Vector vector(size);
  for (Sum& element : vector) {
    const double draw = random.next();
    const double value = draw + std::copysign(1.0, draw);
    element = {value, value * value};
  }
  return vector;
}

Vector elements(const Array& array) {
  Vector vector(array.size());
  for (int64_t i = 0; i < array.size(); ++i) vector[i] = {array[i], norm(array[i])};
  return vector;
}

Vector operator+(Vector left, const Vector& right) {
  for (size_t i = 0; i < left.size(); ++i) {
    left[i].value += right[i].value;
    left[i].squares += right[i].squares;
  }
  return left;
}

Vector operator*(double factor, Vector vector) {
  for (Sum& element : vector) element = {factor * element.value, factor * factor * element.squares};
  return vector;
}

}  // namespace shunt::tools
