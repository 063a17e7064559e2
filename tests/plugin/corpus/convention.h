// The parameters of every entry of the corpus; tests/plugin/corpus.hpp says how entries are marked.
// Each of a, b and c has room for a matrix of ld by ld, with ld above m, n and k, and for four at level 3.
// At level 1, n is the length, and m and k are small enough to serve as increments.
#pragma once

#define OPERANDS(real) int m, int n, int k, real alpha, real beta, real *a, real *b, real *c, int ld
#define DOUBLES OPERANDS(double)
#define FLOATS OPERANDS(float)
// An n by n pattern, whose values are in a. Fortran's counts from 1.
#define PATTERN const int *starts, const int *columns

#define ROW_POINTERS(rows, base) \
  double* rows[ld];              \
  for (int row = 0; row < ld; row++) rows[row] = (base) + row * ld
