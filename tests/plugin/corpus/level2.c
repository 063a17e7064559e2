/* A matrix, dense or sparse, and vectors, in C. */
#include <math.h>
#include <stddef.h>

#include "convention.h"

// expect: gemv
void gemv_rows_f32(FLOATS) {
  int i;
  for (i = 0; i < m; i++) {
    float value = 0.0f;
    for (int j = 0; j < n; j++) value += a[i * n + j] * b[j];
    c[i] = value;
  }
}

// expect: gemv
void gemv_columns(DOUBLES) {
  for (int i = 0; i < m; i++) c[i] *= beta;
  for (int j = 0; j < n; j++) {
    const double t = alpha * b[j], *column = &a[j * ld];
    for (int i = 0; i < m; i++) c[i] += t * column[i];
  }
}

// expect: gemv
void gemv_residual(DOUBLES) {
  for (int i = 0; i < n; i++) {
    c[i] = b[ld + i];
    for (int j = 0; j < n; j++) c[i] -= a[i * ld + j] * b[j];
  }
}

// expect: gemv
void gemv_do_while(DOUBLES) {
  if (m < 1 || n < 1) return;
  do {
    const double *x = b;
    double s = 0;
    int left = n;
    do s += *a++ * *x++;
    while (--left);
    *c++ += s;
  } while (--m);
}

// expect: gemv
void gemv_goto(DOUBLES) {
  int i = 1, j;
next_row:
  if (i > m) return;
  j = 1;
next_column:
  if (j > n) goto row_done;
  c[i - 1] += a[(i - 1) * ld + j - 1] * b[j - 1];
  j++;
  goto next_column;
row_done:
  i++;
  goto next_row;
}

// expect: gemv
void gemv_increments(DOUBLES) {
  int jy = 0;
  for (int j = 0; j < n; j++) {
    double t = 0;
    int ix = 0;
    for (int i = 0; i < m; i++) {
      t += a[i + j * ld] * b[ix];
      ix += k;
    }
    c[jy] += alpha * t;
    jy += 2;
  }
}

// expect: gemv
void layer(int outputs, int inputs, double **weights, const double *in, double *out) {
  for (int j = 1; j <= outputs; j++) {
    double net = weights[j][0];
    for (int i = 1; i <= inputs; i++) net += weights[j][i] * in[i];
    out[j] = 1.0 / (1.0 + exp(-net));
  }
}
void gemv_sigmoid_layer(DOUBLES) {
  ROW_POINTERS(weights, a);
  layer(m, n, weights, b, c);
}

// expect: gemv gemv
void gemv_with_its_transpose(DOUBLES) {
  double *s = c + ld, *r = b + ld;
  for (int i = 0; i < m; i++) {
    c[i] = 0;
    for (int j = 0; j < n; j++) {
      s[j] = s[j] + r[i] * a[i * ld + j];
      c[i] = c[i] + a[i * ld + j] * b[j];
    }
  }
}

// expect: gemv gemv
void gemv_normal_equations(DOUBLES) {
  double *t = c + ld;
  for (int i = 0; i < m; i++) {
    t[i] = 0;
    for (int j = 0; j < n; j++) t[i] += a[i * ld + j] * b[j];
    for (int j = 0; j < n; j++) c[j] += a[i * ld + j] * t[i];
  }
}

// expect: gemv
void gemv_power_iteration(DOUBLES) {
  for (int step = 0; step < 3; step++) {
    double largest = 1;
    for (int i = 0; i < n; i++) {
      c[i] = 0;
      for (int j = 0; j < n; j++) c[i] += a[i * ld + j] * b[j];
      if (fabs(c[i]) > largest) largest = fabs(c[i]);
    }
    for (int i = 0; i < n; i++) b[i] = c[i] / largest;
  }
}

// expect: symv
void symv_lower(DOUBLES) {
  for (int i = 0; i < n; i++) {
    for (int j = 0; j < i; j++) {
      c[i] += a[i * ld + j] * b[j];
      c[j] += a[i * ld + j] * b[i];
    }
    c[i] += a[i * ld + i] * b[i];
  }
}

// expect: symv
void symv_by_condition_f32(FLOATS) {
  for (int i = 0; i < n; i++) {
    float s = 0;
    for (int j = 0; j < n; j++) s += (j >= i ? a[i * ld + j] : a[j * ld + i]) * b[j];
    c[i] = s;
  }
}

// expect: ger
void ger_weight_update_f32(FLOATS) {
  for (size_t i = 0; i < (size_t)m; i++)
    for (size_t j = 0; j < (size_t)n; j++) c[i * ld + j] -= alpha * a[i] * b[j];
}

// expect: ger idle: ger
void ger_rank_two(DOUBLES) {
  for (int i = 0; i < m; i++)
    for (int j = 0; j < n; j++) c[i * ld + j] = c[i * ld + j] + a[i] * b[j] + a[ld + i] * b[ld + j];
}

// expect: ger
void ger_elimination(DOUBLES) {
  for (int p = 0; p < n && p < 4; p++)
    for (int i = p + 1; i < n; i++) {
      c[i * ld + p] /= c[p * ld + p];
      for (int j = p + 1; j < n; j++) c[i * ld + j] -= c[i * ld + p] * c[p * ld + j];
    }
}

// expect: trsv
void trsv_forward(DOUBLES) {
  for (int i = 0; i < n; i++) {
    c[i] = b[i];
    for (int j = 0; j < i; j++) c[i] -= a[i * ld + j] * c[j];
    c[i] = c[i] / a[i * ld + i];
  }
}

// expect: trsv
void back_substitute(double **u, int n, double x[]) {
  int i, j;
  double sum;
  for (i = n; i >= 1; i--) {
    for (sum = x[i], j = i + 1; j <= n; j++) sum -= u[i][j] * x[j];
    x[i] = sum / u[i][i];
  }
}
void trsv_row_pointers_from_one(DOUBLES) {
  ROW_POINTERS(u, a);
  back_substitute(u, n, c);
}

// expect: trsv
void trsv_unit_by_columns_f32(FLOATS) {
  for (int j = 0; j < n - 1; j++)
    for (int i = j + 1; i < n; i++) c[i] -= a[j * ld + i] * c[j];
}

// expect: trsv
void trsv_sum_subtracted_last(DOUBLES) {
  for (int i = n; i-- > 0;) {
    double known = 0;
    for (int j = n - 1; j > i; j--) known += a[i * ld + j] * c[j];
    c[i] = (b[i] - known) / a[i * ld + i];
  }
}

// expect: csr_mv
void csr_textbook(DOUBLES, PATTERN) {
  for (int i = 0; i < n; i++) {
    double s = 0;
    for (int p = starts[i]; p < starts[i + 1]; p++) s += a[p] * b[columns[p]];
    c[i] = s;
  }
}

// expect: csr_mv
struct Sparse {
  int rows;
  const int *first, *index;
  float *value;
};
void add_sparse_product(const struct Sparse *s, const float *x, float *y) {
  for (int i = 0; i < s->rows; i++)
    for (int p = s->first[i]; p < s->first[i + 1]; p++) y[i] += s->value[p] * x[s->index[p]];
}
void csr_struct_f32(FLOATS, PATTERN) { add_sparse_product(&(struct Sparse){n, starts, columns, a}, b, c); }

// expect: csr_mv
void csr_row_by_count(DOUBLES, PATTERN) {
  for (int i = 0; i < n; i++) {
    const double *values = a + starts[i];
    const int *indices = columns + starts[i], count = starts[i + 1] - starts[i];
    double s = 0;
    for (int j = 0; j < count; j++) s += values[j] * b[indices[j]];
    c[i] = beta * c[i] + alpha * s;
  }
}
