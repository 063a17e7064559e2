/* Loops in C that resemble an operator and are not it. */
#include <math.h>

#include "convention.h"

#define A(i, j) a[(i) * ld + (j)]
#define B(i, j) b[(i) * ld + (j)]
#define C(i, j) c[(i) * ld + (j)]
#define EACH_I_J_L              \
  for (int i = 0; i < m; i++)   \
    for (int j = 0; j < n; j++) \
      for (int l = 0; l < k; l++)

// expect: nothing  like: gemm  products: none
void min_plus(DOUBLES) {
  EACH_I_J_L if (A(i, l) + B(l, j) < C(i, j)) C(i, j) = A(i, l) + B(l, j);
}

// expect: nothing  like: gemm
void max_times(DOUBLES) {
  EACH_I_J_L C(i, j) = fmax(C(i, j), A(i, l) * B(l, j));
}

// expect: nothing  like: gemm
void product_in_place(DOUBLES) {
  EACH_I_J_L C(i, j) += C(i, l) * B(l, j) * 0.125;
}

// expect: nothing  like: gemm
void scaled_at_every_term(DOUBLES) {
  EACH_I_J_L C(i, j) = beta * C(i, j) + A(i, l) * B(l, j);
}

// expect: nothing  like: gemm
void last_term_only(DOUBLES) {
  EACH_I_J_L C(i, j) = A(i, l) * B(l, j);
}

// expect: nothing  like: gemm
void squared_distances(DOUBLES) {
  EACH_I_J_L C(i, j) += (A(i, l) - B(j, l)) * (A(i, l) - B(j, l));
}

// expect: nothing  like: gemm
void absolute_products(DOUBLES) {
  EACH_I_J_L C(i, j) += fabs(A(i, l) * B(l, j));
}

// expect: nothing  like: gemm
void positive_terms_only(DOUBLES) {
  EACH_I_J_L if (A(i, l) > 0) C(i, j) += A(i, l) * B(l, j);
}

// expect: nothing  like: gemm  products: none
void integer_product_f32(FLOATS) {
  unsigned *x = (unsigned *)a, *y = (unsigned *)b, *z = (unsigned *)c;
  EACH_I_J_L z[i * ld + j] += x[i * ld + l] * y[l * ld + j] + 1;
}

// expect: nothing  like: gemm
void volatile_output(DOUBLES) {
  volatile double *device = c;
  EACH_I_J_L device[i * ld + j] += A(i, l) * B(l, j);
}

// expect: nothing  like: gemm
void leaves_when_large(DOUBLES) {
  EACH_I_J_L {
    C(i, j) += A(i, l) * B(l, j);
    if (C(i, j) > 12) return;
  }
}

// expect: nothing  like: gemm
double watched;
__attribute__((weak)) void watch(const double *partial) { watched += *partial; }
void shows_partial_sums(DOUBLES) {
  watched = 0;
  EACH_I_J_L {
    C(i, j) += A(i, l) * B(l, j);
    watch(&C(i, j));
  }
  c[ld - 1] = watched;
}

// expect: nothing  like: gemm  allow: dot
void sum_never_reset(DOUBLES) {
  double s = 0;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int l = 0; l < k; l++) s += A(i, l) * B(l, j);
      C(i, j) = s;
    }
}

// expect: nothing  like: gemm  allow: dot gemv
void hadamard_summed(DOUBLES) {
  EACH_I_J_L C(i, j) += A(i, j) * B(i, l) * B(l, j) * A(l, l);
}

// expect: nothing  like: syrk  allow: dot gemv trsv
void cholesky(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) {
      double s = C(i, j);
      for (int l = 0; l < j; l++) s -= C(i, l) * C(j, l);
      C(i, j) = i == j ? sqrt(fabs(s)) : s / C(j, j);
    }
}

// expect: nothing  like: syrk  allow: dot gemv gemm
void triangle_of_two_matrices(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int l = 0; l < k; l++) C(i, j) += A(i, l) * B(j, l);
}

// expect: nothing  like: syr2k  allow: dot gemv gemm
void skew_update(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++)
      for (int l = 0; l < k; l++) C(i, j) += A(i, l) * B(j, l) - B(i, l) * A(j, l);
}

// expect: nothing  like: trsm  allow: dot gemv axpy scal trmm
void substitution_in_the_wrong_triangle(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int l = i + 1; l < m; l++) C(i, j) -= A(i, l) * C(l, j);
      C(i, j) /= A(i, i);
    }
}

// expect: nothing  like: gemv  allow: dot
void gauss_seidel(DOUBLES) {
  for (int i = 0; i < n; i++) {
    double s = b[i];
    for (int j = 0; j < n; j++)
      if (j != i) s -= A(i, j) * c[j];
    c[i] = s / A(i, i);
  }
}

// expect: nothing  like: gemv  allow: dot
void vector_overwritten_as_it_is_read(DOUBLES) {
  for (int i = 0; i < n; i++) {
    double s = 0;
    for (int j = 0; j < n; j++) s += A(i, j) * c[j];
    c[i] = s;
  }
}

// expect: nothing  like: gemv  allow: dot axpy
void convolution(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) c[i + j] += a[i] * b[j];
}

// expect: nothing  like: gemv
void circulant(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) c[i] += a[(i + j) % n] * b[j];
}

// expect: nothing  like: gemv
void summed_in_double_f32(FLOATS) {
  for (int i = 0; i < m; i++) {
    double s = 0;
    for (int j = 0; j < n; j++) s += (double)A(i, j) * b[j];
    c[i] = s;
  }
}

// expect: nothing  like: gemv  allow: dot
void rows_of_two_matrices(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) c[i] += A(i, j) * B(i, j);
}

// expect: nothing  like: symv  allow: dot axpy trmv
void skew_symmetric(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < i; j++) {
      c[i] += A(i, j) * b[j];
      c[j] -= A(i, j) * b[i];
    }
}

// expect: nothing  like: ger
void hadamard(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) C(i, j) += A(i, j) * B(i, j);
}

// expect: nothing  like: ger
void wavefront(DOUBLES) {
  for (int i = 1; i < m; i++)
    for (int j = 1; j < n; j++) C(i, j) = C(i, j - 1) + a[i] * b[j];
}

// expect: nothing  like: csr_mv
void scattered_columns(DOUBLES, PATTERN) {
  for (int i = 0; i < n; i++)
    for (int p = starts[i]; p < starts[i + 1]; p++) c[columns[p]] += a[p] * b[i];
}

// expect: nothing  like: csr_mv
void sparse_sweep_in_place(DOUBLES, PATTERN) {
  for (int i = 0; i < n; i++) {
    double s = b[i];
    for (int p = starts[i]; p < starts[i + 1]; p++) s -= a[p] * c[columns[p]];
    c[i] = s;
  }
}

// expect: nothing  like: csr_mv
void sparse_rows_without_their_first(DOUBLES, PATTERN) {
  for (int i = 0; i < n; i++)
    for (int p = starts[i] + 1; p < starts[i + 1]; p++) c[i] += a[p] * b[columns[p]];
}

// expect: nothing  like: dot
void kahan(DOUBLES) {
  double sum = 0, lost = 0;
  for (int i = 0; i < n; i++) {
    const double term = a[i] * b[i] - lost, next = sum + term;
    lost = (next - sum) - term;
    sum = next;
  }
  *c = sum;
}

// expect: nothing  like: dot
void horner(DOUBLES) {
  double value = 0;
  for (int i = n - 1; i >= 0; i--) value = value * beta + a[i];
  *c = value;
}

// expect: nothing  like: dot
void prefix_sums(DOUBLES) {
  double s = 0;
  for (int i = 0; i < n; i++) c[i] = s += a[i] * b[i];
}

// expect: nothing  like: dot
void stops_at_a_zero(DOUBLES) {
  double s = 0;
  for (int i = 0; i < n && a[i] != 0; i++) s += a[i] * b[i];
  *c = s;
}

// expect: nothing  like: dot
void alternating_series(DOUBLES) {
  double s = 0;
  for (int i = 0; i < n; i++) s = a[i] * b[i] - s;
  *c = s;
}

// expect: nothing  like: axpy
void recurrence(DOUBLES) {
  for (int i = 1; i < n; i++) c[i] += beta * c[i - 1];
}

// expect: nothing  like: axpy
void decaying_factor(DOUBLES) {
  for (int i = 0; i < n; i++, alpha *= 0.9999) c[i] += alpha * a[i];
}

// expect: nothing  like: scal
void geometric_sequence(DOUBLES) {
  for (int i = 1; i < n; i++) c[i] = c[i - 1] * -0.9999;
}

// expect: nothing  like: nrm2
void largest_square(DOUBLES) {
  double s = 0;
  for (int i = 0; i < n; i++) s = a[i] * a[i] > s ? a[i] * a[i] : s;
  *c = sqrt(s);
}
