// Operators, and loops that resemble them, behind C++'s containers, classes and templates.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <vector>

#include "convention.h"

using Vector = std::vector<double>;
using Table = std::vector<Vector>;

static Table table_of(const double* data, int rows, int columns, int ld) {
  Table table;
  for (int i = 0; i < rows; i++) table.emplace_back(data + i * ld, data + i * ld + columns);
  return table;
}

static void store(const Table& table, double* data, int ld) {
  for (size_t i = 0; i < table.size(); i++) std::copy(table[i].begin(), table[i].end(), data + i * ld);
}

template <class T>
class Matrix {
 public:
  Matrix(const T* data, int rows, int columns)
      : rows_(rows), columns_(columns), data_(data, data + rows * columns) {}
  int rows() const { return rows_; }
  int columns() const { return columns_; }
  T& operator()(int i, int j) { return data_[i * columns_ + j]; }
  const T& operator()(int i, int j) const { return data_[i * columns_ + j]; }
  void store(T* data) const { std::copy(data_.begin(), data_.end(), data); }

 private:
  int rows_, columns_;
  std::vector<T> data_;
};

struct Grid {
  double* operator[](long i) const { return origin + i * pitch; }
  double* origin;
  long pitch;
};

// expect: gemm
void multiply(const Vector& x, const Vector& y, Vector& z, size_t m, size_t n, size_t k) {
  for (size_t i = 0; i < m; ++i)
    for (size_t l = 0; l < k; ++l)
      for (size_t j = 0; j < n; ++j) z[i * n + j] += x[i * k + l] * y[l * n + j];
}
extern "C" void gemm_flat_vectors(DOUBLES) {
  Vector z(c, c + m * n);
  multiply(Vector(a, a + m * k), Vector(b, b + k * n), z, m, n, k);
  std::copy(z.begin(), z.end(), c);
}

// expect: gemm
Table product(const Table& x, const Table& y, size_t columns) {
  Table z(x.size(), Vector(columns));
  for (size_t i = 0; i < x.size(); i++)
    for (size_t j = 0; j < columns; j++)
      for (size_t l = 0; l < y.size(); l++) z[i][j] += x[i][l] * y[l][j];
  return z;
}
extern "C" void gemm_nested_vectors(DOUBLES) {
  store(product(table_of(a, m, k, ld), table_of(b, k, n, ld), n), c, ld);
}

// expect: gemm
template <class T>
void assign_product(Matrix<T>& z, const Matrix<T>& x, const Matrix<T>& y) {
  for (int i = 0; i < z.rows(); ++i)
    for (int j = 0; j < z.columns(); ++j) {
      T sum = T();
      for (int l = 0; l < x.columns(); ++l) sum += x(i, l) * y(l, j);
      z(i, j) = sum;
    }
}
extern "C" void gemm_class_template_f32(FLOATS) {
  Matrix<float> z(c, m, n);
  assign_product(z, Matrix<float>(a, m, k), Matrix<float>(b, k, n));
  z.store(c);
}

// expect: gemm
extern "C" void gemm_lambdas(DOUBLES) {
  const auto at = [&](double* matrix, int i, int j) -> double& { return matrix[i + j * ld]; };
  for (int j = 0; j < n; j++)
    for (int l = 0; l < k; l++)
      for (int i = 0; i < m; i++) at(c, i, j) = std::fma(at(a, i, l), at(b, j, l), at(c, i, j));
}

// expect: syrk
void add_gram(const Matrix<double>& x, Matrix<double>& gram) {
  for (int sample = 0; sample < x.rows(); sample++)
    for (int i = 0; i < x.columns(); i++)
      for (int j = i; j < x.columns(); j++) gram(i, j) += x(sample, i) * x(sample, j);
}
extern "C" void syrk_class(DOUBLES) {
  Matrix<double> gram(c, n, n);
  add_gram(Matrix<double>(a, k, n), gram);
  gram.store(c);
}

// expect: trsm
extern "C" void trsm_right_by_subscripts(DOUBLES) {
  const Grid lower{a, ld}, x{c, ld};
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int l = 0; l < j; l++) x[i][j] -= x[i][l] * lower[j][l];
      x[i][j] /= lower[j][j];
    }
}

// expect: gemv
struct Layer {
  void forward(const std::vector<float>& in);
  std::vector<float> weights, out;
};
void Layer::forward(const std::vector<float>& in) {
  for (std::size_t i = 0; i < out.size(); ++i) {
    out[i] = 0;
    for (std::size_t j = 0; j < in.size(); ++j) out[i] += weights[i * in.size() + j] * in[j];
  }
}
extern "C" void gemv_members_f32(FLOATS) {
  Layer layer{{a, a + m * n}, {c, c + m}};
  layer.forward({b, b + n});
  std::copy(layer.out.begin(), layer.out.end(), c);
}

// expect: gemv idle: gemv
void apply(const Table& rows, const Vector& x, double* y) {
  for (const Vector& row : rows) {
    double sum = 0;
    for (size_t j = 0; j < x.size(); j++) sum += row[j] * x[j];
    *y++ = sum;
  }
}
extern "C" void gemv_range_for(DOUBLES) { apply(table_of(a, m, n, ld), Vector(b, b + n), c); }

// expect: gemv
extern "C" void gemv_inner_product(DOUBLES) {
  for (int i = 0; i < m; i++) c[i] = std::inner_product(b, b + n, a + i * ld, 0.0);
}

// expect: ger idle: ger
template <class M, class V>
void rank_one_update(M& matrix, const V& x, const V& y, double scale) {
  for (unsigned i = 0; i < x.size(); i++)
    for (unsigned j = 0; j < y.size(); j++) matrix[i][j] += scale * x[i] * y[j];
}
extern "C" void ger_generic(DOUBLES) {
  Table table = table_of(c, m, n, ld);
  rank_one_update(table, Vector(a, a + m), Vector(b, b + n), alpha);
  store(table, c, ld);
}

// expect: trsv idle: trsv
Vector solve_upper(const Table& u, Vector x) {
  for (int i = static_cast<int>(x.size()) - 1; i >= 0; --i) {
    for (int j = i + 1; j < static_cast<int>(x.size()); ++j) x[i] -= u[i][j] * x[j];
    x[i] /= u[i][i];
  }
  return x;
}
extern "C" void trsv_nested_vectors(DOUBLES) {
  store({solve_upper(table_of(a, n, n, ld), Vector(b, b + n))}, c, ld);
}

// expect: dot
double dot(const Vector& x, const Vector& y) {
  double sum = 0;
  for (Vector::const_iterator p = x.begin(), q = y.begin(); p != x.end(); ++p, ++q) sum += *p * *q;
  return sum;
}
extern "C" void dot_iterators(DOUBLES) { *c = dot(Vector(a, a + n), Vector(b, b + n)); }

// expect: axpy
template <class Out, class In, class T>
void add_scaled(Out first, Out last, In in, T factor) {
  while (first != last) *first++ += factor * *in++;
}
extern "C" void axpy_generic_f32(FLOATS) { add_scaled(c, c + n, a, alpha); }

// expect: scal
Vector& operator*=(Vector& x, const double& factor) {
  for (auto& element : x) element *= factor;
  return x;
}
extern "C" void scal_operator(DOUBLES) {
  Vector x(c, c + n);
  store({x *= alpha}, c, ld);
}

// expect: nrm2
double norm(const Vector& x) {
  double squares = 0;
  for (double element : x) squares += element * element;
  return std::sqrt(squares);
}
extern "C" void nrm2_range_for(DOUBLES) { *c = norm(Vector(a, a + n)); }

// expect: csr_mv
struct Csr {
  void multiply(const double* x, double* y) const;
  std::vector<size_t> offsets;
  std::vector<int> indices;
  Vector values;
};
void Csr::multiply(const double* x, double* y) const {
  for (size_t row = 0; row + 1 < offsets.size(); ++row) {
    y[row] = 0;
    for (size_t p = offsets[row]; p < offsets[row + 1]; ++p) y[row] += values[p] * x[indices[p]];
  }
}
extern "C" void csr_class(DOUBLES, PATTERN) {
  Csr{{starts, starts + n + 1}, {columns, columns + starts[n]}, {a, a + starts[n]}}.multiply(b, c);
}

// expect: nothing  like: gemm  products: none
struct Tropical {
  Tropical operator*(Tropical other) const { return {cost + other.cost}; }
  void operator+=(Tropical other) { cost = std::min(cost, other.cost); }
  double cost;
};
extern "C" void overloaded_semiring(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      Tropical best{c[i * ld + j]};
      for (int l = 0; l < k; l++) best += Tropical{a[i * ld + l]} * Tropical{b[l * ld + j]};
      c[i * ld + j] = best.cost;
    }
}

// expect: nothing  like: gemv
extern "C" void throws_midway(DOUBLES) try {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      if (a[i * ld + j] > 3) throw i;
      c[i] += a[i * ld + j] * b[j];
    }
} catch (int row) {
  c[m] = row;
}

// expect: nothing  like: dot
extern "C" void summed_in_an_integer(DOUBLES) {
  auto sum = 0;
  for (int i = 0; i < n; i++) sum += 512 * a[i] * b[i];
  *c = sum;
}

// expect: gemm
Table product_by_each_rows_size(const Table& left, const Table& right, size_t columns) {
  Table product(left.size(), Vector(columns));
  for (size_t i = 0; i < left.size(); i++)
    for (size_t l = 0; l < left[i].size(); l++)
      for (size_t j = 0; j < columns; j++) product.at(i).at(j) += left[i][l] * right.at(l).at(j);
  return product;
}
extern "C" void gemm_with_sizes_of_rows(DOUBLES) {
  Table left = table_of(a, m, k, ld);
  store(product_by_each_rows_size(left, table_of(b, k, n, ld), n), c, ld);
  // Rows of two sizes are no matrix.
  if (m > 0 && k > 0) left[m / 2].pop_back();
  store(product_by_each_rows_size(left, table_of(b, k, n, ld), n), c + ld * ld, ld);
}
