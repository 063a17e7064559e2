// OpenBLAS's scaled sums of two vectors or matrices: axpby, axpyc and geadd.
#include <algorithm>
#include <utility>

#include "shim/spare/operand.hpp"

namespace shunt::spare {
namespace {

// y = alpha x + beta y
template <class T>
void axpby(int n, T alpha, const T* x_data, int incx, T beta, T* y_data, int incy) {
  const Vector x(x_data, n, incx);
  const Vector y(y_data, n, incy);
  for (int i = 0; i < n; ++i) y[i] = scaled(alpha, x[i]) + scaled(beta, y[i]);
}

// y += alpha conj(x). With both increments 0, OpenBLAS 0.3.21 forgets to conjugate; this does not.
template <class T>
void axpyc(int n, T alpha, const T* x_data, int incx, T* y_data, int incy) {
  if (alpha == T{0}) return;
  const Vector x(x_data, n, incx);
  const Vector y(y_data, n, incy);
  for (int i = 0; i < n; ++i) y[i] += alpha * conjugate(x[i]);
}

// C = alpha A + beta C
template <class T>
void add_matrix(int m, int n, T alpha, Matrix<const T> a, T beta, Matrix<T> c) {
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) c(i, j) = scaled(alpha, a(i, j)) + scaled(beta, c(i, j));
  }
}

// The error numbers are OpenBLAS 0.3.21's, which differ between its two interfaces.
template <class T>
void geadd(const char* name, int m, int n, T alpha, const T* a, int lda, T beta, T* c, int ldc) {
  const int least_ld = std::max(1, m);
  if (!accepted(name, {{1, m >= 0}, {2, n >= 0}, {8, ldc >= least_ld}, {6, lda >= least_ld}})) return;
  add_matrix<T>(m, n, alpha, {a, lda}, beta, {c, ldc});
}

template <class T>
void cblas_geadd(const char* name, int order, int m, int n, T alpha, const T* a, int lda, T beta, T* c,
                 int ldc) {
  if (!accepted(name, {{0, is_order(order_letter(order))}})) return;
  if (order_letter(order) == 'R') std::swap(m, n);
  const int least_ld = std::max(1, m);
  if (!accepted(name, {{1, m >= 0}, {2, n >= 0}, {5, lda >= least_ld}, {8, ldc >= least_ld}})) return;
  add_matrix<T>(m, n, alpha, {a, lda}, beta, {c, ldc});
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void saxpby_(Int n, const float& alpha, const float* x, Int incx, const float& beta, float* y, Int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}
void daxpby_(Int n, const double& alpha, const double* x, Int incx, const double& beta, double* y, Int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}
void caxpby_(Int n, const Complex& alpha, const Complex* x, Int incx, const Complex& beta, Complex* y,
             Int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}
void zaxpby_(Int n, const DoubleComplex& alpha, const DoubleComplex* x, Int incx, const DoubleComplex& beta,
             DoubleComplex* y, Int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}

void cblas_saxpby(int n, float alpha, const float* x, int incx, float beta, float* y, int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}
void cblas_daxpby(int n, double alpha, const double* x, int incx, double beta, double* y, int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}
void cblas_caxpby(int n, const Complex& alpha, const Complex* x, int incx, const Complex& beta, Complex* y,
                  int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}
void cblas_zaxpby(int n, const DoubleComplex& alpha, const DoubleComplex* x, int incx,
                  const DoubleComplex& beta, DoubleComplex* y, int incy) {
  axpby(n, alpha, x, incx, beta, y, incy);
}

void caxpyc_(Int n, const Complex& alpha, const Complex* x, Int incx, Complex* y, Int incy) {
  axpyc(n, alpha, x, incx, y, incy);
}
void zaxpyc_(Int n, const DoubleComplex& alpha, const DoubleComplex* x, Int incx, DoubleComplex* y,
             Int incy) {
  axpyc(n, alpha, x, incx, y, incy);
}

void sgeadd_(Int m, Int n, const float& alpha, const float* a, Int lda, const float& beta, float* c,
             Int ldc) {
  geadd("SGEADD ", m, n, alpha, a, lda, beta, c, ldc);
}
void dgeadd_(Int m, Int n, const double& alpha, const double* a, Int lda, const double& beta, double* c,
             Int ldc) {
  geadd("DGEADD ", m, n, alpha, a, lda, beta, c, ldc);
}
void cgeadd_(Int m, Int n, const Complex& alpha, const Complex* a, Int lda, const Complex& beta, Complex* c,
             Int ldc) {
  geadd("CGEADD ", m, n, alpha, a, lda, beta, c, ldc);
}
void zgeadd_(Int m, Int n, const DoubleComplex& alpha, const DoubleComplex* a, Int lda,
             const DoubleComplex& beta, DoubleComplex* c, Int ldc) {
  geadd("ZGEADD ", m, n, alpha, a, lda, beta, c, ldc);
}

void cblas_sgeadd(int order, int m, int n, float alpha, const float* a, int lda, float beta, float* c,
                  int ldc) {
  cblas_geadd("SGEADD ", order, m, n, alpha, a, lda, beta, c, ldc);
}
void cblas_dgeadd(int order, int m, int n, double alpha, const double* a, int lda, double beta, double* c,
                  int ldc) {
  cblas_geadd("DGEADD ", order, m, n, alpha, a, lda, beta, c, ldc);
}
void cblas_cgeadd(int order, int m, int n, const Complex& alpha, const Complex* a, int lda,
                  const Complex& beta, Complex* c, int ldc) {
  cblas_geadd("CGEADD ", order, m, n, alpha, a, lda, beta, c, ldc);
}
void cblas_zgeadd(int order, int m, int n, const DoubleComplex& alpha, const DoubleComplex* a, int lda,
                  const DoubleComplex& beta, DoubleComplex* c, int ldc) {
  cblas_geadd("ZGEADD ", order, m, n, alpha, a, lda, beta, c, ldc);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace shunt::spare
