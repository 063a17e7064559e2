/* Squares a matrix, and with LAPACK defined factors the result. */
#include <shunt.h>
#include <stdio.h>

void dgemm_(const char*, const char*, const int*, const int*, const int*, const double*, const double*,
            const int*, const double*, const int*, const double*, double*, const int*);
void dpotrf_(const char*, const int*, double*, const int*, int*);

int main(void) {
  const int n = 2;
  const double a[] = {3, 4, 4, -3}, one = 1, zero = 0;
  double c[4];
  int info = 0;
  dgemm_("N", "N", &n, &n, &n, &one, a, &n, a, &n, &zero, c, &n);
#ifdef LAPACK
  dpotrf_("L", &n, c, &n, &info);
#endif
  printf("%s %g\n", shunt_version(), c[3]);
  return info;
}
