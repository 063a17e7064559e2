/* Loops of BLAS calls. A line marked REGION starts one, and no other line does. All numbers are small
 * integers, so every order of summing prints the same. */
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

void cblas_dgemm(int, int, int, int, int, int, double, const double*, int, const double*, int, double, double*,
                 int);
void cblas_daxpy(int, double, const double*, int, double*, int);
void cblas_dcopy(int, const double*, int, double*, int);
double cblas_ddot(int, const double*, int, const double*, int);
void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
            const int*, const double*, const int*, const double*, double*, const int*);

enum { order = 48, size = order * order, count = 24 };
#define CASE __attribute__((noinline)) double

static inline void product(int n, const double* a, const double* b, double* c) {
  cblas_dgemm(102, 111, 111, n, n, n, 1, a, n, b, n, 0, c, n);
}

CASE strided(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) product(n, a + i * n * n, a, c + i * n * n); /* REGION */
  return c[(turns - 1) * n * n];
}

CASE by_address(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) { /* REGION */
    const double alpha = i + 1, beta = 0;
    const int k = n - i % 2;
    dgemm_("N", "T", &n, &n, &k, &alpha, a + i * size, &n, a, &n, &beta, c + i * size, &n);
  }
  return 0;
}

struct Batch {
  int count, *orders;
  double **a, **c;
};

CASE from_tables(const struct Batch* batch) {
  for (int i = 0; i < batch->count; i++) /* REGION */
    product(batch->orders[i], batch->a[i], batch->a[0], batch->c[i]);
  return 0;
}

CASE tables(int n, int turns, double* a, double* c) {
  int orders[count];
  double *inputs[count], *outputs[count];
  for (int i = 0; i < turns; i++) orders[i] = n - i % 3, inputs[i] = a + i * size, outputs[i] = c + i * size;
  return from_tables(&(struct Batch){turns, orders, inputs, outputs});
}

CASE leaves_early(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) { /* REGION */
    product(n, a + i * size, a, c + i * size);
    if (i * i > 7 * n) return c[i * size + 1];
  }
  return -1;
}

CASE two_routines(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) { /* REGION */
    product(n, a + i * size, a, c + i * size);
    cblas_daxpy(n * n, 2, a, 1, c + i * size, 1);
  }
  return 0;
}

CASE repeated(int n, int turns, double* a, double* c) {
  double sum = 0;
  for (int round = 0; round < turns / 8; round++) {
    for (int i = 0; i < turns; i++) product(n, a + i * size, a + round, c + i * size); /* REGION */
    sum += c[(turns - 1) * size];
  }
  return sum;
}

CASE sequence(int n, int turns, double* a, double* c) {
  (void)turns;
  product(2 * n, a, a, c); /* REGION */
  product(2 * n, a + 1, a, c + 4 * size);
  const double seen = c[1] + c[4 * size];
  product(n, a, a, c);
  return seen;
}

CASE reads_result(int n, int turns, double* a, double* c) {
  double sum = 0;
  for (int i = 0; i < turns; i++) {
    product(n, a + i * size, a, c + i * size);
    sum += c[i * size];
  }
  return sum;
}

CASE changes_input(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) {
    a[0] = i;
    product(n, a, a, c + i * size);
  }
  return 0;
}

CASE reuses_buffer(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) {
    double copy[size];
    memcpy(copy, a + i * size, sizeof copy);
    product(n, copy, a, c + i * size);
  }
  return 0;
}

CASE frees_input(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) {
    double* copy = malloc(size * sizeof *copy);
    cblas_dcopy(n * n, a + i * size, 1, copy, 1);
    product(n, copy, a, c + i * size);
    free(copy);
  }
  return 0;
}

/* In each turn the two pointers differ, but each is the other one of the turn before. */
CASE swaps_buffers(int n, int turns, double* a, double* c) {
  static double first[size], second[size];
  double *written = first, *read = second, sum = c[0];
  for (int i = 0; i < turns; i++) {
    product(n, a + i * size, a, written);
    sum += read[i];
    double* other = written;
    written = read, read = other;
  }
  return sum;
}

CASE reads_bytes(int n, int turns, double* a, double* c) {
  int sum = 0;
  for (int i = 0; i < turns; i++) {
    product(n, a + i * size, a, c + i * size);
    sum += ((unsigned char*)(c + i * size))[6];
  }
  return sum;
}

CASE copies_integers(int n, int turns, double* a, double* c) {
  long sum = 0, *numbers = calloc(turns * size, sizeof *numbers);
  for (int i = 0; i < turns; i++) {
    cblas_dcopy(n * n, a + i * size, 1, (double*)(numbers + i * size), 1);
    sum += numbers[i * size] >> 52;
  }
  free(numbers);
  return sum + c[0];
}

CASE only_dots(int n, int turns, double* a, double* c) {
  double sum = 0;
  for (int i = 0; i < turns; i++) sum += cblas_ddot(n * n, a + i * size, 1, c, 1);
  return sum;
}

CASE one_output(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) cblas_dgemm(102, 111, 111, n, n, n, 1, a + i * size, n, a, n, 1, c, n);
  return 0;
}

/* shunt: off */
CASE opted_out(int n, int turns, double* a, double* c) {
  for (int i = 0; i < turns; i++) product(n, a + i * size, a, c + i * size);
  return 0;
}

int main(void) {
  static double a[count * size], c[count * size];
  static double (*volatile const cases[])(int, int, double*, double*) = {
      strided,       by_address,   tables,          leaves_early,  two_routines, repeated,
      sequence,      reads_result, changes_input,   reuses_buffer, frees_input,  swaps_buffers,
      reads_bytes,   only_dots,    copies_integers, one_output,    opted_out};
  for (size_t each = 0; each < sizeof cases / sizeof *cases; each++) {
    for (int i = 0; i < count * size; i++) a[i] = i * 7 % 11, c[i] = i % 3;
    double sum = 0;
    const double result = cases[each](order, count, a, c);
    for (int i = count * size; i-- > 0;) sum += c[i] * (i % 5 + 1);
    printf("%zu %.0f %.0f\n", each, result, sum);
  }
}
