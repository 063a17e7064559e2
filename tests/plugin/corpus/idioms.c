// Loops that were tuned or hardened by hand.
#include <assert.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "convention.h"

// expect: dot
void dot_unrolled(DOUBLES) {
  const int odd = n % 5;
  double sum = 0;
  for (int i = 0; i < odd; i++) sum += a[i] * b[i];
  for (int i = odd; i < n; i += 5)
    sum = sum + a[i] * b[i] + a[i + 1] * b[i + 1] + a[i + 2] * b[i + 2] + a[i + 3] * b[i + 3] + a[i + 4] * b[i + 4];
  *c = sum;
}

// expect: axpy
void axpy_unrolled(DOUBLES) {
  for (int i = 0; i + 3 < n; i += 4) {
    c[i] += alpha * a[i];
    c[i + 1] += alpha * a[i + 1];
    c[i + 2] += alpha * a[i + 2];
    c[i + 3] += alpha * a[i + 3];
  }
}

// expect: gemm
void gemm_two_by_two(DOUBLES) {
  for (int i = 0; i + 1 < m; i += 2)
    for (int j = 0; j + 1 < n; j += 2) {
      double c00 = 0, c01 = 0, c10 = 0, c11 = 0;
      for (int l = 0; l < k; l++) {
        const double a0 = a[i * ld + l], a1 = a[(i + 1) * ld + l], b0 = b[l * ld + j], b1 = b[l * ld + j + 1];
        c00 += a0 * b0, c01 += a0 * b1, c10 += a1 * b0, c11 += a1 * b1;
      }
      c[i * ld + j] = c00, c[i * ld + j + 1] = c01, c[(i + 1) * ld + j] = c10, c[(i + 1) * ld + j + 1] = c11;
    }
}

// expect: gemv
void gemv_two_columns_at_a_time(DOUBLES) {
  for (int j = 0; j + 1 < n; j += 2)
    for (int i = 0; i < m; i++) c[i] = c[i] + b[j] * a[j * ld + i] + b[j + 1] * a[(j + 1) * ld + i];
}

// expect: gemm
void gemm_rows_cleared_by_memset(DOUBLES) {
  for (int i = 0; i < m; i++) {
    memset(c + i * ld, 0, n * sizeof *c);
    for (int l = 0; l < k; l++)
      for (int j = 0; j < n; j++) c[i * ld + j] += a[i * ld + l] * b[l * ld + j];
  }
}

// expect: gemm
void gemm_with_cases_of_beta(DOUBLES) {
  for (int j = 0; j < n; j++) {
    if (beta == 0) {
      for (int i = 0; i < m; i++) c[j * ld + i] = 0;
    } else if (beta != 1) {
      for (int i = 0; i < m; i++) c[j * ld + i] *= beta;
    }
    for (int l = 0; l < k; l++)
      for (int i = 0; i < m; i++) c[j * ld + i] += alpha * b[j * ld + l] * a[l * ld + i];
  }
}

// expect: gemv
void gemv_transposed_by_a_flag(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++) c[i] += (m % 2 ? a[j * ld + i] : a[i * ld + j]) * b[j];
}

// expect: gemv
static double checked(const double* a, int ld, int i, int j) {
  assert(i >= 0 && i < ld);
  if (j < 0 || j >= ld) abort();
  return a[i * ld + j];
}
void gemv_with_checked_indices(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) c[i] += checked(a, ld, i, j) * b[j];
}

// expect: gemv
double last_sum;
int last_row, last_column;
void gemv_whose_variables_are_used_after(DOUBLES) {
  last_sum = last_column = 0;
  for (last_row = 0; last_row < m; last_row++) {
    last_sum = 0;
    for (last_column = 0; last_column < n; last_column++) last_sum += a[last_row * ld + last_column] * b[last_column];
    c[last_row] = last_sum;
  }
  c[m] = last_sum + last_row - 2 * last_column;
}

// expect: nrm2
void nrm2_by_pow(DOUBLES) {
  double sum = 0;
  for (int i = 0; i < n; i++) sum += pow(a[i], 2);
  *c = sqrt(sum);
}

// expect: csr_mv
void csr_with_walking_pointers(DOUBLES, PATTERN) {
  for (int i = 0; i < n; i++) {
    double sum = 0;
    for (int left = starts[i + 1] - starts[i]; left > 0; left--) sum += *a++ * b[*columns++];
    *c++ = sum;
  }
}

// expect: csr_mv
void csr_with_a_carried_start(DOUBLES, PATTERN) {
  for (int i = 0, start = starts[0]; i < n; i++) {
    const int end = starts[i + 1];
    for (int p = start; p < end; p++) c[i] += a[p] * b[columns[p]];
    start = end;
  }
}

// expect: trmv  like: trsv
void trmv_in_place(DOUBLES) {
  for (int i = 0; i < n; i++) {
    c[i] *= a[i * ld + i];
    for (int j = i + 1; j < n; j++) c[i] += a[i * ld + j] * c[j];
  }
}

// expect: trmv  like: trsv
void trmv_into_another_vector(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) c[i] += alpha * a[i * ld + j] * b[j];
}

// expect: syr  like: ger
void syr_lower(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j <= i; j++) c[i * ld + j] += alpha * a[i] * a[j];
}

// expect: csr_mv
void csr_unsigned(DOUBLES, const unsigned* starts, const unsigned* columns) {
  for (unsigned i = 0; i < (unsigned)n; i++) {
    c[i] = 0;
    for (unsigned p = starts[i]; p < starts[i + 1]; p++) c[i] += a[p] * b[columns[p]];
  }
}

// expect: gemv
void layer_with_a_conditional_store(DOUBLES) {
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) c[i] += a[i * ld + j] * b[j];
    if (c[i] < 0) c[i] = 0;
  }
}

// expect: gemm
void layer_with_a_copied_bias(DOUBLES) {
  for (int i = 0; i < m; i++) {
    memcpy(c + i * ld, b + k * ld, n * sizeof *c);
    for (int l = 0; l < k; l++)
      for (int j = 0; j < n; j++) c[i * ld + j] += a[i * ld + l] * b[l * ld + j];
  }
}
