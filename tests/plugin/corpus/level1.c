/* Vectors, in C. */
#include <math.h>

#include "convention.h"

// expect: dot
void dot_plain(DOUBLES) {
  double s = 0;
  for (int i = 0; i < n; i++) s += a[i] * b[i];
  *c = s;
}

// expect: dot
void dot_to_an_end_pointer_f32(FLOATS) {
  float s = beta;
  for (const float *end = a + n; a < end;) s += *a++ * *b++;
  *c = s;
}

// expect: dot
void dot_into_memory(DOUBLES) {
  *c = 0;
  for (int i = 0; i < n; i++) *c += a[i * m] * b[i * k];
}

// expect: dot
void dot_convolution_tap(DOUBLES) {
  double s = 0;
  for (int i = 0; i < n; i++) s += a[i] * b[n - 1 - i];
  *c = s;
}

// expect: axpy
void axpy_plain_f32(FLOATS) {
  for (int i = 0; i < n; ++i) c[i] = alpha * a[i] + c[i];
}

// expect: axpy
void axpy_walking(DOUBLES) {
  for (; n > 0; n--, a += m, c += k) *c -= *a * alpha;
}

// expect: axpy axpy
void axpy_conjugate_gradient_step(DOUBLES) {
  double *residual = c + ld;
  for (int i = 0; i < n; i++) {
    c[i] += alpha * a[i];
    residual[i] -= alpha * b[i];
  }
}

// expect: scal
void scal_while(DOUBLES) {
  while (n-- > 0) *c++ *= alpha;
}

// expect: scal
void scal_by_steps_f32(FLOATS) {
  const int end = n * 2;
  for (int i = 0; i < end; i += 2) c[i] = beta * c[i];
}

// expect: nrm2
void nrm2_plain(DOUBLES) {
  double squares = 0;
  for (int i = 0; i < n; i++) squares += a[i] * a[i];
  *c = sqrt(squares);
}

// expect: nrm2
static inline float square(float x) { return x * x; }
void nrm2_by_helper_f32(FLOATS) {
  float squares = 0;
  for (long i = n - 1; i >= 0; i--) squares += square(a[i]);
  *c = sqrtf(squares);
}
