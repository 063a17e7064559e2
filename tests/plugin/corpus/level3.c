/* Products and solves of matrices, in C. */
#include <stddef.h>

#include "convention.h"

#define MIN(x, y) ((x) < (y) ? (x) : (y))

// expect: gemm
void gemm_textbook(DOUBLES) {
  int i, j, l;
  for (i = 0; i < m; i++)
    for (j = 0; j < n; j++) {
      c[i * ld + j] = 0.0;
      for (l = 0; l < k; l++) c[i * ld + j] += a[i * ld + l] * b[l * ld + j];
    }
}

// expect: gemm
void gemm_sum_then_blend(DOUBLES) {
  for (int j = 0; j < n; ++j)
    for (int i = 0; i < m; ++i) {
      double sum = 0;
      for (int l = 0; l < k; ++l) sum += a[i + l * ld] * b[l + j * ld];
      c[i + j * ld] = alpha * sum + beta * c[i + j * ld];
    }
}

// expect: gemm
void gemm_hoisted_f32(FLOATS) {
  for (int i = 0; i < m; ++i)
    for (int l = 0; l < k; ++l) {
      register float part = alpha * a[i * k + l];
      for (int j = 0; j < n; ++j) c[i * n + j] += part * b[l * n + j];
    }
}

// expect: gemm
void gemm_outer_products(DOUBLES) {
  for (int l = 0; l < k; l++)
    for (int i = 0; i < m; i++)
      for (int j = 0; j < n; j++) c[i * ld + j] -= a[l * ld + i] * b[l * ld + j];
}

// expect: gemm
void gemm_both_transposed_f32(FLOATS) {
  for (int l = 0; l < k; l++)
    for (int j = 0; j < n; j++)
      for (int i = 0; i < m; i++) c[i * ld + j] = b[j * ld + l] * a[l * ld + i] * 2.0f + c[i * ld + j];
}

// expect: gemm
void gemm_variable_length_arrays(DOUBLES) {
  double(*x)[ld] = (void *)a, (*y)[ld] = (void *)b, (*z)[ld] = (void *)c;
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) z[i][j] *= beta;
    for (int l = 0; l < k; l++)
      for (int j = 0; j < n; j++) z[i][j] += alpha * x[i][l] * y[l][j];
  }
}

// expect: gemm
static void multiply_64(double x[64][64], double y[64][64], double z[64][64]) {
  for (int i = 0; i < 64; i++)
    for (int j = 0; j < 64; j++)
      for (int l = 0; l < 64; l++) z[i][j] = z[i][j] + x[i][l] * y[l][j];
}
void gemm_fixed_size(DOUBLES) {
  if (n >= 64) multiply_64((void *)a, (void *)b, (void *)c);
}

// expect: gemm
void gemm_walking_pointers(DOUBLES) {
  double *out = c;
  for (int i = 0; i < m; i++, a += k)
    for (int j = 0; j < n; j++) {
      const double *p = a, *q = b + j;
      double s = 0.;
      for (int l = 0; l < k; l++, q += n) s += *p++ * *q;
      *out++ = s;
    }
}

// expect: gemm
void gemm_while(DOUBLES) {
  int i = 0;
  while (i < m) {
    int j = 0;
    while (j < n) {
      double t = c[i * ld + j];
      int l = k;
      while (l--) t += a[i * ld + l] * b[j * ld + l];
      c[i * ld + j++] = t;
    }
    ++i;
  }
}

// expect: gemm
void gemm_counting_down(DOUBLES) {
  for (int j = n - 1; j >= 0; j--)
    for (int l = k - 1; l >= 0; l--)
      for (int i = m; i > 0; i--) c[j * ld + i - 1] += a[l * ld + i - 1] * b[j * ld + l];
}

// expect: gemm
void gemm_unsigned_f32(FLOATS) {
  const unsigned rows = m, cols = n, depth = k;
  for (unsigned i = 0; i < rows; i++)
    for (unsigned j = 0; j < cols; j++) {
      float acc = 0.0f;
      for (unsigned l = 0; l < depth; l++) acc += a[i * depth + l] * b[l * cols + j];
      c[i * cols + j] = acc;
    }
}

// expect: gemm
int translated_product(int *m, int *n, int *k, double *a, int *lda, double *b, double *c__) {
  int a_dim1, a_offset, i__1, i__2, i__3;
  static int i__, j, l;
  static double temp;
  a_dim1 = *lda;
  a_offset = 1 + a_dim1;
  a -= a_offset;
  b -= a_offset;
  c__ -= a_offset;
  i__1 = *n;
  for (j = 1; j <= i__1; ++j) {
    i__2 = *k;
    for (l = 1; l <= i__2; ++l) {
      temp = b[l + j * a_dim1];
      i__3 = *m;
      for (i__ = 1; i__ <= i__3; ++i__) {
        c__[i__ + j * a_dim1] += temp * a[i__ + l * a_dim1];
      }
    }
  }
  return 0;
}
void gemm_f2c(DOUBLES) { translated_product(&m, &n, &k, a, &ld, b, c); }

// expect: gemm
int row, col, inner;
void gemm_file_scope_counters(DOUBLES) {
  for (row = 0; row < m; row++)
    for (col = 0; col < n; col++)
      for (inner = 0; inner < k; inner++) c[row * ld + col] += a[row * ld + inner] * b[inner * ld + col];
  c[ld - 1] = row + 2 * col + 3 * inner;
}

// expect: gemm
typedef struct {
  size_t rows, cols, stride;
  double *data;
} Matrix;
void matrix_multiply(const Matrix *x, const Matrix *y, Matrix *z) {
  for (size_t i = 0; i < x->rows; i++)
    for (size_t j = 0; j < y->cols; j++)
      for (size_t l = 0; l < x->cols; l++)
        z->data[i * z->stride + j] += x->data[i * x->stride + l] * y->data[l * y->stride + j];
}
void gemm_struct_fields(DOUBLES) {
  matrix_multiply(&(Matrix){m, k, ld, a}, &(Matrix){k, n, ld, b}, &(Matrix){m, n, ld, c});
}

// expect: gemm
static inline double get(const Matrix *x, size_t i, size_t j) { return x->data[i * x->stride + j]; }
static inline void set(Matrix *x, size_t i, size_t j, double value) { x->data[i * x->stride + j] = value; }
void gemm_accessors(DOUBLES) {
  Matrix x = {k, m, ld, a}, y = {k, n, ld, b}, z = {m, n, ld, c};
  for (size_t i = 0; i != z.rows; i++)
    for (size_t j = 0; j != z.cols; j++) {
      double total = 0;
      for (size_t l = 0; l != x.rows; l++) total += get(&x, l, i) * get(&y, l, j);
      set(&z, i, j, total);
    }
}

// expect: gemm
void multiply_rows(int m, int n, int k, double **x, double **y, double **z) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      z[i][j] = 0;
      for (int l = 0; l < k; l++) z[i][j] += x[i][l] * y[l][j];
    }
}
void gemm_row_pointers(DOUBLES) {
  ROW_POINTERS(x, a);
  ROW_POINTERS(y, b);
  ROW_POINTERS(z, c);
  multiply_rows(m, n, k, x, y, z);
}

// expect: gemm
static double inner_product(int length, const double *x, const double *y) {
  double s = 0;
  for (int i = 0; i < length; i++) s += x[i] * y[i];
  return s;
}
void gemm_by_helper(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) c[i * ld + j] = inner_product(k, a + i * ld, b + j * ld);
}

// expect: gemm
void gemm_tiled(DOUBLES) {
  enum { tile = 64 };
  for (int ii = 0; ii < m; ii += tile)
    for (int ll = 0; ll < k; ll += tile)
      for (int jj = 0; jj < n; jj += tile)
        for (int i = ii; i < MIN(ii + tile, m); i++)
          for (int l = ll; l < MIN(ll + tile, k); l++)
            for (int j = jj; j < MIN(jj + tile, n); j++) c[i * ld + j] += a[i * ld + l] * b[l * ld + j];
}

// expect: gemm
void gemm_bias_and_activation_f32(FLOATS) {
  const float *bias = b + n * k;
  for (int sample = 0; sample < m; sample++)
    for (int out = 0; out < n; out++) {
      float value = bias[out];
      for (int in = 0; in < k; in++) value += a[sample * k + in] * b[out * k + in];
      c[sample * n + out] = value > 0 ? value : 0;
    }
}

// expect: gemm
void gemm_batch(DOUBLES) {
  for (int item = 0; item < 3; item++)
    for (int i = 0; i < m; i++)
      for (int l = 0; l < k; l++)
        for (int j = 0; j < n; j++)
          c[(item * m + i) * n + j] += a[(item * m + i) * k + l] * b[(item * k + l) * n + j];
}

// expect: gemm gemm
void gemm_two_fused(DOUBLES) {
  double *d = c + ld * ld, *e = b + ld * ld;
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double first = 0, second = 0;
      for (int l = 0; l < k; l++) {
        first += a[i * ld + l] * b[l * ld + j];
        second += a[i * ld + l] * e[l * ld + j];
      }
      c[i * ld + j] = first;
      d[i * ld + j] = second;
    }
}

// expect: gemm
void gemm_running_indices(DOUBLES) {
  long ij = 0;
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++, ij++) {
      long il = i, lj = (long)j * k;
      for (int l = 0; l < k; l++) {
        c[ij] += a[il] * b[lj];
        il += m;
        lj++;
      }
    }
}

// expect: syrk
void syrk_lower(DOUBLES) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j <= i; j++) c[i * ld + j] *= beta;
    for (int l = 0; l < k; l++)
      for (int j = 0; j <= i; j++) c[i * ld + j] += alpha * a[i * ld + l] * a[j * ld + l];
  }
}

// expect: syrk
void syrk_covariance(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int j = i; j < n; j++) {
      double s = 0;
      for (int sample = 0; sample < k; sample++) s += a[sample * ld + i] * a[sample * ld + j];
      c[i * ld + j] = c[j * ld + i] = s / (k + 1);
    }
}

// expect: syrk
void syrk_by_condition_f32(FLOATS) {
  for (int i = 0; i < n; i++)
    for (int j = 0; j < n; j++)
      if (j >= i)
        for (int l = 0; l < k; l++) c[i * ld + j] -= a[i * ld + l] * a[j * ld + l];
}

// expect: syr2k
void syr2k_one_statement(DOUBLES) {
  for (int i = 0; i < n; i++)
    for (int l = 0; l < k; l++)
      for (int j = 0; j < i + 1; j++)
        c[i * ld + j] += a[j * ld + l] * alpha * b[i * ld + l] + b[j * ld + l] * alpha * a[i * ld + l];
}

// expect: syr2k
void syr2k_two_sums_f32(FLOATS) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i <= j; i++) {
      float ab = 0, ba = 0;
      for (int l = 0; l < k; l++) {
        ab += a[l + i * ld] * b[l + j * ld];
        ba += b[l + i * ld] * a[l + j * ld];
      }
      c[i + j * ld] = beta * c[i + j * ld] + alpha * ab + alpha * ba;
    }
}

// expect: symm
void symm_one_sweep(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double below = 0;
      for (int l = 0; l < i; l++) {
        c[l * ld + j] += alpha * b[i * ld + j] * a[i * ld + l];
        below += b[l * ld + j] * a[i * ld + l];
      }
      c[i * ld + j] = beta * c[i * ld + j] + alpha * b[i * ld + j] * a[i * ld + i] + alpha * below;
    }
}

// expect: symm
void symm_two_ranges(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      double s = 0;
      for (int l = 0; l < i; l++) s += a[l * ld + i] * b[l * ld + j];
      for (int l = i; l < m; l++) s += a[i * ld + l] * b[l * ld + j];
      c[i * ld + j] = s;
    }
}

// expect: trmm
void trmm_unit_transposed(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) {
      for (int l = i + 1; l < m; l++) c[i * ld + j] += a[l * ld + i] * c[l * ld + j];
      c[i * ld + j] = alpha * c[i * ld + j];
    }
}

// expect: trmm
void trmm_lower_from_the_bottom(DOUBLES) {
  for (int j = 0; j < n; j++)
    for (int i = m - 1; i >= 0; i--) {
      double s = 0;
      for (int l = 0; l <= i; l++) s += a[i * ld + l] * c[l * ld + j];
      c[i * ld + j] = s;
    }
}

// expect: trmm
void trmm_right_out_of_place_f32(FLOATS) {
  for (int i = 0; i < m; i++)
    for (int l = 0; l < n; l++)
      for (int j = l; j < n; j++) c[i * ld + j] += b[i * ld + l] * a[l * ld + j];
}

// expect: trsm
void trsm_forward(DOUBLES) {
  for (int j = 0; j < n; j++)
    for (int i = 0; i < m; i++) {
      double s = c[i * ld + j];
      for (int l = 0; l < i; l++) s -= a[i * ld + l] * c[l * ld + j];
      c[i * ld + j] = s / a[i * ld + i];
    }
}

// expect: trsm
void trsm_backward_by_rows(DOUBLES) {
  for (int l = m - 1; l >= 0; l--) {
    for (int j = 0; j < n; j++) c[l * ld + j] /= a[l * ld + l];
    for (int i = 0; i < l; i++)
      for (int j = 0; j < n; j++) c[i * ld + j] -= c[l * ld + j] * a[i * ld + l];
  }
}

// expect: trsm
void trsm_unit_f32(FLOATS) {
  for (int i = 1; i < m; i++)
    for (int l = 0; l < i; l++) {
      const float factor = a[i * ld + l];
      for (int j = 0; j < n; j++) c[i * ld + j] -= factor * c[l * ld + j];
    }
}
