// OpenBLAS's level 2 routines for complex matrices that are symmetric, not Hermitian: sbmv, spr2 and syr2.
#include <algorithm>

#include "shim/spare/operand.hpp"

namespace shunt::spare {
namespace {

// y = alpha A x + beta y, where A has k diagonals on each side of the main one.
template <class T>
void sbmv(const char* name, char uplo, int n, int k, T alpha, const T* band, int lda, const T* x_data,
          int incx, T beta, T* y_data, int incy) {
  if (!accepted(
          name,
          {{1, is_uplo(uplo)}, {2, n >= 0}, {3, k >= 0}, {6, lda > k}, {8, incx != 0}, {11, incy != 0}}))
    return;
  const Matrix a(band, lda);
  const Vector x(x_data, n, incx);
  const Vector y(y_data, n, incy);
  for (int i = 0; i < n; ++i) {
    T product{0};
    const int last = i + std::min(k, n - 1 - i);
    for (int j = std::max(0, i - k); j <= last && alpha != T{0}; ++j) {
      const int distance = std::abs(i - j);
      product += (uplo == 'U' ? a(k - distance, std::max(i, j)) : a(distance, std::min(i, j))) * x[j];
    }
    y[i] = scaled(alpha, product) + scaled(beta, y[i]);
  }
}

// A += alpha (x y^T + y x^T). `a(i, j)` is asked for each element of one triangle, in the order of storage.
// OpenBLAS 0.3.21 starts a vector with a negative increment halfway, and reads before the array; this does
// not.
template <class T, class Triangle>
void add_rank_two(char uplo, int n, T alpha, Vector<const T> x, Vector<const T> y, Triangle a) {
  if (alpha == T{0}) return;
  for (int j = 0; j < n; ++j) {
    const int end = uplo == 'U' ? j + 1 : n;
    for (int i = uplo == 'U' ? 0 : j; i < end; ++i) a(i, j) += alpha * (x[i] * y[j] + y[i] * x[j]);
  }
}

template <class T>
void spr2(const char* name, char uplo, int n, T alpha, const T* x, int incx, const T* y, int incy,
          T* packed) {
  if (!accepted(name, {{1, is_uplo(uplo)}, {2, n >= 0}, {5, incx != 0}, {7, incy != 0}})) return;
  add_rank_two<T>(uplo, n, alpha, {x, n, incx}, {y, n, incy}, [&](int, int) -> T& { return *packed++; });
}

template <class T>
void syr2(const char* name, char uplo, int n, T alpha, const T* x, int incx, const T* y, int incy, T* a,
          int lda) {
  if (!accepted(
          name,
          {{1, is_uplo(uplo)}, {2, n >= 0}, {5, incx != 0}, {7, incy != 0}, {9, lda >= std::max(1, n)}}))
    return;
  add_rank_two<T>(uplo, n, alpha, {x, n, incx}, {y, n, incy}, Matrix(a, lda));
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void csbmv_(Flag uplo, Int n, Int k, const Complex& alpha, const Complex* a, Int lda, const Complex* x,
            Int incx, const Complex& beta, Complex* y, Int incy) {
  sbmv("CSBMV ", capital(uplo), n, k, alpha, a, lda, x, incx, beta, y, incy);
}
void zsbmv_(Flag uplo, Int n, Int k, const DoubleComplex& alpha, const DoubleComplex* a, Int lda,
            const DoubleComplex* x, Int incx, const DoubleComplex& beta, DoubleComplex* y, Int incy) {
  sbmv("ZSBMV ", capital(uplo), n, k, alpha, a, lda, x, incx, beta, y, incy);
}

void cspr2_(Flag uplo, Int n, const Complex& alpha, const Complex* x, Int incx, const Complex* y, Int incy,
            Complex* a) {
  spr2("CSPR2 ", capital(uplo), n, alpha, x, incx, y, incy, a);
}
void zspr2_(Flag uplo, Int n, const DoubleComplex& alpha, const DoubleComplex* x, Int incx,
            const DoubleComplex* y, Int incy, DoubleComplex* a) {
  spr2("ZSPR2 ", capital(uplo), n, alpha, x, incx, y, incy, a);
}

void csyr2_(Flag uplo, Int n, const Complex& alpha, const Complex* x, Int incx, const Complex* y, Int incy,
            Complex* a, Int lda) {
  syr2("CSYR2 ", capital(uplo), n, alpha, x, incx, y, incy, a, lda);
}
void zsyr2_(Flag uplo, Int n, const DoubleComplex& alpha, const DoubleComplex* x, Int incx,
            const DoubleComplex* y, Int incy, DoubleComplex* a, Int lda) {
  syr2("ZSYR2 ", capital(uplo), n, alpha, x, incx, y, incy, a, lda);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace shunt::spare
