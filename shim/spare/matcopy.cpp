// OpenBLAS's scaled copies and transpositions of a matrix: omatcopy, and imatcopy in place.
#include <cstdio>
#include <cstdlib>
#include <memory>
#include <optional>

#include "shim/spare/operand.hpp"

namespace shunt::spare {
namespace {

struct Shape {
  int rows;
  int cols;
};

// The column-major shape of op(A), or nothing after a bad argument. As in OpenBLAS 0.3.21, an empty matrix
// is an error, and `ldb` is argument 9 even for imatcopy.
std::optional<Shape> result_shape(const char* name, char order, char trans, int rows, int cols, int lda,
                                  int ldb) {
  const Shape a = order == 'R' ? Shape{cols, rows} : Shape{rows, cols};
  const Shape b = transposes(trans) ? Shape{a.cols, a.rows} : a;
  const bool valid = accepted(name, {{1, is_order(order)},
                                     {2, is_trans(trans)},
                                     {3, rows > 0},
                                     {4, cols > 0},
                                     {7, lda >= a.rows},
                                     {9, ldb >= b.rows}});
  return valid ? std::optional(b) : std::nullopt;
}

// B = alpha op(A)
template <class T>
void copy(char trans, Shape shape, T alpha, Matrix<const T> a, Matrix<T> b) {
  for (int j = 0; j < shape.cols; ++j) {
    for (int i = 0; i < shape.rows; ++i) b(i, j) = scaled(alpha, element_of(trans, a, i, j));
  }
}

template <class T>
void omatcopy(const char* name, char order, char trans, int rows, int cols, T alpha, const T* a, int lda,
              T* b, int ldb) {
  if (const auto shape = result_shape(name, order, trans, rows, cols, lda, ldb)) {
    copy<T>(trans, *shape, alpha, {a, lda}, {b, ldb});
  }
}

// Goes through a copy, because the gaps between A's columns may hold other data. Unlike OpenBLAS 0.3.21,
// this conjugates a square matrix even when alpha is 1.
template <class T>
void imatcopy(const char* name, char order, char trans, int rows, int cols, T alpha, T* a, int lda, int ldb) {
  const auto shape = result_shape(name, order, trans, rows, cols, lda, ldb);
  if (!shape) return;
  const std::unique_ptr<T, decltype(&std::free)> packed(
      static_cast<T*>(std::calloc(size_t{1} * rows * cols, sizeof(T))), &std::free);
  if (!packed) {
    // The routine has no way to tell its caller, who would go on with a wrong matrix.
    std::fprintf(stderr, "shunt: %s: no memory for a copy of the %d by %d matrix\n", name, rows, cols);
    std::abort();
  }
  copy<T>(trans, *shape, alpha, {a, lda}, {packed.get(), shape->rows});
  copy<T>('N', *shape, T{1}, {packed.get(), shape->rows}, {a, ldb});
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void somatcopy_(Flag order, Flag trans, Int rows, Int cols, const float& alpha, const float* a, Int lda,
                float* b, Int ldb) {
  omatcopy("SOMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, b, ldb);
}
void domatcopy_(Flag order, Flag trans, Int rows, Int cols, const double& alpha, const double* a, Int lda,
                double* b, Int ldb) {
  omatcopy("DOMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, b, ldb);
}
void comatcopy_(Flag order, Flag trans, Int rows, Int cols, const Complex& alpha, const Complex* a, Int lda,
                Complex* b, Int ldb) {
  omatcopy("COMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, b, ldb);
}
void zomatcopy_(Flag order, Flag trans, Int rows, Int cols, const DoubleComplex& alpha,
                const DoubleComplex* a, Int lda, DoubleComplex* b, Int ldb) {
  omatcopy("ZOMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, b, ldb);
}

void cblas_somatcopy(int order, int trans, int rows, int cols, float alpha, const float* a, int lda, float* b,
                     int ldb) {
  omatcopy("SOMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, b, ldb);
}
void cblas_domatcopy(int order, int trans, int rows, int cols, double alpha, const double* a, int lda,
                     double* b, int ldb) {
  omatcopy("DOMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, b, ldb);
}
void cblas_comatcopy(int order, int trans, int rows, int cols, const Complex& alpha, const Complex* a,
                     int lda, Complex* b, int ldb) {
  omatcopy("COMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, b, ldb);
}
void cblas_zomatcopy(int order, int trans, int rows, int cols, const DoubleComplex& alpha,
                     const DoubleComplex* a, int lda, DoubleComplex* b, int ldb) {
  omatcopy("ZOMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, b, ldb);
}

void simatcopy_(Flag order, Flag trans, Int rows, Int cols, const float& alpha, float* a, Int lda, Int ldb) {
  imatcopy("SIMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, ldb);
}
void dimatcopy_(Flag order, Flag trans, Int rows, Int cols, const double& alpha, double* a, Int lda,
                Int ldb) {
  imatcopy("DIMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, ldb);
}
void cimatcopy_(Flag order, Flag trans, Int rows, Int cols, const Complex& alpha, Complex* a, Int lda,
                Int ldb) {
  imatcopy("CIMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, ldb);
}
void zimatcopy_(Flag order, Flag trans, Int rows, Int cols, const DoubleComplex& alpha, DoubleComplex* a,
                Int lda, Int ldb) {
  imatcopy("ZIMATCOPY", capital(order), capital(trans), rows, cols, alpha, a, lda, ldb);
}

void cblas_simatcopy(int order, int trans, int rows, int cols, float alpha, float* a, int lda, int ldb) {
  imatcopy("SIMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, ldb);
}
void cblas_dimatcopy(int order, int trans, int rows, int cols, double alpha, double* a, int lda, int ldb) {
  imatcopy("DIMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, ldb);
}
void cblas_cimatcopy(int order, int trans, int rows, int cols, const Complex& alpha, Complex* a, int lda,
                     int ldb) {
  imatcopy("CIMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, ldb);
}
void cblas_zimatcopy(int order, int trans, int rows, int cols, const DoubleComplex& alpha, DoubleComplex* a,
                     int lda, int ldb) {
  imatcopy("ZIMATCOPY", order_letter(order), trans_letter(trans), rows, cols, alpha, a, lda, ldb);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace shunt::spare
