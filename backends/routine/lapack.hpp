// The routine table: the LAPACK routines that have plans. Their output has one documented layout in every
// library, so a factorisation by one can be solved by another. The rest of LAPACK is only forwarded.
#pragma once

#include <algorithm>

#include "backends/routine/blas1.hpp"

namespace shunt::op {

// A is n by n, or m by n where there is an m, and packed where there is no lda. B, where there is one, has k
// right-hand sides.
constexpr int64_t rows_of_a(const Call& call) { return call.operation().args.has(m) ? call.m : call.n; }

constexpr Operation dense(Names names, Signature args, double (*multiply_adds)(const Call&),
                          Freedom freedom = Freedom::any) {
  return {.names = names,
          .level = Level::lapack,
          .args = args,
          .shape =
              [](const Call& call) {
                return Shape{rows_of_a(call), call.n, call.k};
              },
          .extents =
              [](const Call& call) {
                if (!call.operation().args.has(lda)) return Extents{{call.n * (call.n + 1) / 2}};
                return Extents{{rows_of_a(call), call.n}, {call.n, call.k}};
              },
          .multiply_adds = multiply_adds,
          .freedom = freedom};
}

constexpr double cube(const Call& call) { return product(call.n, call.n, call.n); }
constexpr double solves(const Call& call) { return product(call.n, call.n, call.k); }
constexpr double cholesky(const Call& call) { return cube(call) / 6 + solves(call); }

constexpr double elimination(const Call& call) {
  const int64_t small = std::min(rows_of_a(call), call.n);
  const int64_t large = std::max(rows_of_a(call), call.n);
  return product(large, small, small) / 2 - product(small, small, small) / 6 + solves(call);
}

// The reduction to tridiagonal form and, for vectors, about as much again twice.
constexpr double eigensystem(const Call& call) { return cube(call) * (call.job == 'V' ? 7.0 / 3 : 2.0 / 3); }

inline constexpr Operation potrf =
    dense({"spotrf", "dpotrf", "cpotrf", "zpotrf"}, {uplo, n, a, lda, info}, cholesky);
inline constexpr Operation potrs =
    dense({"spotrs", "dpotrs", "cpotrs", "zpotrs"}, {uplo, n, k, a, lda, b, ldb, info}, solves);
inline constexpr Operation posv = dense({"sposv", "dposv", "cposv", "zposv"}, potrs.args, cholesky);
inline constexpr Operation pptrf =
    dense({"spptrf", "dpptrf", "cpptrf", "zpptrf"}, {uplo, n, a, info}, cholesky);
inline constexpr Operation getrf =
    dense({"sgetrf", "dgetrf", "cgetrf", "zgetrf"}, {m, n, a, lda, pivots, info}, elimination);
inline constexpr Operation getrs =
    dense({"sgetrs", "dgetrs", "cgetrs", "zgetrs"}, {trans_a, n, k, a, lda, pivots, b, ldb, info}, solves);
inline constexpr Operation gesv =
    dense({"sgesv", "dgesv", "cgesv", "zgesv"}, {n, k, a, lda, pivots, b, ldb, info}, elimination);
inline constexpr Operation trtri =
    dense({"strtri", "dtrtri", "ctrtri", "ztrtri"}, {uplo, diag, n, a, lda, info}, cholesky);
inline constexpr Operation geqrf =
    dense({"sgeqrf", "dgeqrf", "cgeqrf", "zgeqrf"}, {m, n, a, lda, values, work, lwork, info},
          [](const Call& call) { return 2 * elimination(call); });
inline constexpr Operation syevd =
    dense({"ssyevd", "dsyevd"}, {job, uplo, n, a, lda, values, work, lwork, iwork, liwork, info}, eigensystem,
          Freedom::settled);
inline constexpr Operation heevd =
    dense({nullptr, nullptr, "cheevd", "zheevd"},
          {job, uplo, n, a, lda, values, work, lwork, rwork, lrwork, iwork, liwork, info}, eigensystem,
          Freedom::settled);

}  // namespace shunt::op
