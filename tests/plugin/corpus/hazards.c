// Nests in which a careless replacement changes the result, or crashes.
#include <math.h>
#include <setjmp.h>
#include <stddef.h>

#include "convention.h"

// expect: gemv
// The array's lifetime is one iteration.
void beside_a_local_array(DOUBLES) {
  const int width = n < 256 ? n : 256;
  for (int i = 0; i < m; i++) {
    double sizes[256];
    for (int j = 0; j < width; j++) sizes[j] = fabs(a[i * ld + j]);
    for (int j = 0; j < width; j++) c[(i + 1) * ld + j] = sizes[j] * sizes[j] * sizes[j];
    for (int j = 0; j < width; j++) b[ld + i] += a[i * ld + j] * b[j];
  }
}

// expect: gemv
int *volatile no_progress = NULL;
void with_an_optional_counter(DOUBLES) {
  int *progress = no_progress, *work = no_progress;
  for (int i = 0; i < m; i++) {
    for (int j = 0; j < n; j++) c[i] += a[i * ld + j] * b[j];
    if (progress) ++*progress;
    if (work) *work += n;
  }
}

// expect: dot
// Without their factor, these products overflow.
void with_a_factor_that_keeps_the_range_f32(FLOATS) {
  for (int turn = 0; turn < 2; turn++) {
    const float large = turn == 0 ? 1 : 0x1p60f, factor = 1 / large;
    float sum = 0;
    for (int i = 0; i < n; i++) c[i] = a[i] * large;
    for (int i = 0; i < n; i++) sum += (c[i] * factor) * (c[i] * factor);
    b[turn] = sum;
  }
}

// expect: nothing  like: dot
void counts_positive_partial_sums(DOUBLES) {
  int count = 0;
  for (int i = 0; i < n; i++) {
    *c += a[i] * b[i];
    count += *c > 0;
  }
  c[1] = count;
}

// expect: nothing  like: csr_mv
static jmp_buf escape;
static __attribute__((noinline)) void checked_rows(int n, double *a, double *b, double *c, PATTERN, const int *tags) {
  for (int i = 0; i < n; i++)
    for (int p = starts[i]; p < starts[i + 1]; p++) {
      if (tags[p] < 0) longjmp(escape, 1);
      c[i] += a[p] * b[columns[p]];
    }
}
void checks_each_entry(DOUBLES, PATTERN) {
  int tags[starts[n] + 1];
  for (int p = 0; p < starts[n]; p++) tags[p] = p == starts[n] / 2 ? -1 : 1;
  if (setjmp(escape) == 0) checked_rows(n, a, b, c, starts, columns, tags);
}

// expect: nothing  like: trsv  allow: dot
// A trmv in the wrong direction, whose elements are also read from far away.
void reads_what_it_has_changed(DOUBLES) {
  double *x = c + 8;
  for (int i = n - 2; i >= 0; i--) {
    b[i] = x[i - 8];
    for (int j = i + 1; j < n; j++) x[i] += a[i * ld + j] * x[j];
  }
}

// expect: nothing  like: gemv  allow: dot
void loads_after_its_exit_test(DOUBLES) {
  if (m == 0) return;
  double previous = b[ld];
  for (int i = 0;;) {
    for (int j = 0; j < n; j++) c[i] += a[i * ld + j] * b[j];
    c[ld + i] = previous;
    if (++i == m) break;
    previous = b[ld + i];
  }
}

// expect: dot
// One integer, by two addresses.
static __attribute__((noinline)) void from_a_cursor(int n, double *a, double *b, double *c, int *state, long which) {
  int *cursor = state + which + 1;
  for (int i = 0; i < n / 2; i++) {
    *c += a[i] * b[state[which + 1] + i];
    ++*cursor;
  }
}
void moves_a_cursor(DOUBLES) {
  int state[3] = {0};
  from_a_cursor(n, a, b, c, state, m % 2);
}
