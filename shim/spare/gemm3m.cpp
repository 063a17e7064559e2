// OpenBLAS's gemm3m. Its three real products for a complex one only save time, so this is a plain gemm.
#include <algorithm>

#include "shim/spare/operand.hpp"

namespace shunt::spare {

template <class T>
using Gemm = void(Flag trans_a, Flag trans_b, Int m, Int n, Int k, const T& alpha, const T* a, Int lda,
                  const T* b, Int ldb, const T& beta, T* c, Int ldc, size_t trans_a_length,
                  size_t trans_b_length);

extern "C" Gemm<Complex> cgemm_;
extern "C" Gemm<DoubleComplex> zgemm_;

namespace {

// C = alpha op(A) op(B) + beta C
template <class T>
void gemm3m(const char* name, Gemm<T>* gemm, char trans_a, char trans_b, int m, int n, int k, T alpha,
            const T* a, int lda, const T* b, int ldb, T beta, T* c_data, int ldc) {
  const bool valid = accepted(name, {{1, is_trans(trans_a)},
                                     {2, is_trans(trans_b)},
                                     {3, m >= 0},
                                     {4, n >= 0},
                                     {5, k >= 0},
                                     {8, lda >= (transposes(trans_a) ? k : m)},
                                     {10, ldb >= (transposes(trans_b) ? n : k)},
                                     {13, ldc >= m}});
  if (!valid) return;
  if (trans_a != 'R' && trans_b != 'R') {
    // The standard routine refuses a leading dimension of 0 even for an empty matrix.
    gemm(trans_a, trans_b, m, n, k, alpha, a, std::max(1, lda), b, std::max(1, ldb), beta, c_data,
         std::max(1, ldc), 1, 1);
    return;
  }
  const Matrix c(c_data, ldc);
  for (int j = 0; j < n; ++j) {
    for (int i = 0; i < m; ++i) {
      T product{0};
      for (int l = 0; l < k && alpha != T{0}; ++l) {
        product += element_of<T>(trans_a, {a, lda}, i, l) * element_of<T>(trans_b, {b, ldb}, l, j);
      }
      c(i, j) = scaled(alpha, product) + scaled(beta, c(i, j));
    }
  }
}

// As in OpenBLAS, an error has the number that it has in the equivalent Fortran call.
template <class T>
void cblas_gemm3m(const char* name, Gemm<T>* gemm, int order, int trans_a, int trans_b, int m, int n, int k,
                  T alpha, const T* a, int lda, const T* b, int ldb, T beta, T* c, int ldc) {
  if (!accepted(name, {{0, is_order(order_letter(order))}})) return;
  if (order_letter(order) == 'C') {
    gemm3m(name, gemm, trans_letter(trans_a), trans_letter(trans_b), m, n, k, alpha, a, lda, b, ldb, beta, c,
           ldc);
  } else {
    gemm3m(name, gemm, trans_letter(trans_b), trans_letter(trans_a), n, m, k, alpha, b, ldb, a, lda, beta, c,
           ldc);
  }
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

void cgemm3m_(Flag trans_a, Flag trans_b, Int m, Int n, Int k, const Complex& alpha, const Complex* a,
              Int lda, const Complex* b, Int ldb, const Complex& beta, Complex* c, Int ldc) {
  gemm3m("CGEMM3M ", cgemm_, capital(trans_a), capital(trans_b), m, n, k, alpha, a, lda, b, ldb, beta, c,
         ldc);
}
void zgemm3m_(Flag trans_a, Flag trans_b, Int m, Int n, Int k, const DoubleComplex& alpha,
              const DoubleComplex* a, Int lda, const DoubleComplex* b, Int ldb, const DoubleComplex& beta,
              DoubleComplex* c, Int ldc) {
  gemm3m("ZGEMM3M ", zgemm_, capital(trans_a), capital(trans_b), m, n, k, alpha, a, lda, b, ldb, beta, c,
         ldc);
}

void cblas_cgemm3m(int order, int trans_a, int trans_b, int m, int n, int k, const Complex& alpha,
                   const Complex* a, int lda, const Complex* b, int ldb, const Complex& beta, Complex* c,
                   int ldc) {
  cblas_gemm3m("CGEMM3M ", cgemm_, order, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}
void cblas_zgemm3m(int order, int trans_a, int trans_b, int m, int n, int k, const DoubleComplex& alpha,
                   const DoubleComplex* a, int lda, const DoubleComplex* b, int ldb,
                   const DoubleComplex& beta, DoubleComplex* c, int ldc) {
  cblas_gemm3m("ZGEMM3M ", zgemm_, order, trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace shunt::spare
