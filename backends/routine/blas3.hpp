// The routine table: BLAS level 3.
#pragma once

#include <utility>

#include "backends/routine/blas1.hpp"

namespace shunt::op {

inline constexpr Operation gemm{
    .names = {"sgemm", "dgemm", "cgemm", "zgemm"},
    .level = Level::blas3,
    .args = {trans_a, trans_b, m, n, k, alpha, a, lda, b, ldb, beta, c, ldc},
    .shape =
        [](const Call& call) {
          return Shape{call.m, call.n, call.k};
        },
    .extents =
        [](const Call& call) {
          return Extents{
              stored(call.trans_a, call.m, call.k), stored(call.trans_b, call.k, call.n), {call.m, call.n}};
        },
    .multiply_adds = [](const Call& call) { return product(call.m, call.n, call.k); },
    .from_row_major =
        [](Call& call) {
          std::swap(call.m, call.n);
          std::swap(call.a, call.b);
          std::swap(call.trans_a, call.trans_b);
        },
};

// The order of the square matrix A that stands on one side of B.
constexpr int64_t side_order(const Call& call) { return call.side == 'L' ? call.m : call.n; }

// A is symmetric where there is a C, and triangular where B is overwritten.
constexpr Operation sided(Names names, Signature args) {
  return {.names = names,
          .level = Level::blas3,
          .args = args,
          .shape =
              [](const Call& call) {
                return Shape{call.m, call.n};
              },
          .extents =
              [](const Call& call) {
                const Extent full{call.m, call.n};
                return Extents{{side_order(call), side_order(call)},
                               full,
                               call.operation().args.has(c) ? full : Extent{}};
              },
          .multiply_adds =
              [](const Call& call) {
                return product(call.m, call.n, side_order(call)) / (call.operation().args.has(c) ? 1 : 2);
              },
          .from_row_major =
              [](Call& call) {
                std::swap(call.m, call.n);
                call.side = call.side == 'L' ? 'R' : 'L';
                flip_uplo(call);
              }};
}

inline constexpr Operation symm =
    sided({"ssymm", "dsymm", "csymm", "zsymm"}, {side, uplo, m, n, alpha, a, lda, b, ldb, beta, c, ldc});
inline constexpr Operation hemm = sided({nullptr, nullptr, "chemm", "zhemm"}, symm.args);
inline constexpr Operation trmm =
    sided({"strmm", "dtrmm", "ctrmm", "ztrmm"}, {side, uplo, trans_a, diag, m, n, alpha, a, lda, b, ldb});
inline constexpr Operation trsm = sided({"strsm", "dtrsm", "ctrsm", "ztrsm"}, trmm.args);

constexpr bool is_hermitian_update(const Call& call) { return call.operation().args.has(real_beta); }

constexpr Operation rank_update(Names names, Signature args) {
  return {.names = names,
          .level = Level::blas3,
          .args = args,
          .shape =
              [](const Call& call) {
                return Shape{call.n, 0, call.k};
              },
          .extents =
              [](const Call& call) {
                const Extent factor = stored(call.trans_a, call.n, call.k);
                return Extents{factor, call.operation().args.has(b) ? factor : Extent{}, {call.n, call.n}};
              },
          .multiply_adds =
              [](const Call& call) {
                return product(call.n, call.n + 1, call.k) / (call.operation().args.has(b) ? 1 : 2);
              },
          .from_row_major =
              [](Call& call) {
                flip_uplo(call);
                const char transposed = is_hermitian_update(call) ? 'C' : 'T';
                call.trans_a = call.trans_a == 'N' ? transposed : 'N';
                call.conjugated = is_hermitian_update(call) && call.operation().args.has(b);
              },
          .banned_transpose = args.has(real_beta) ? 'T' : 'C'};
}

inline constexpr Operation syrk =
    rank_update({"ssyrk", "dsyrk", "csyrk", "zsyrk"}, {uplo, trans_a, n, k, alpha, a, lda, beta, c, ldc});
inline constexpr Operation herk = rank_update({nullptr, nullptr, "cherk", "zherk"},
                                              {uplo, trans_a, n, k, real_alpha, a, lda, real_beta, c, ldc});
inline constexpr Operation syr2k = rank_update({"ssyr2k", "dsyr2k", "csyr2k", "zsyr2k"},
                                               {uplo, trans_a, n, k, alpha, a, lda, b, ldb, beta, c, ldc});
inline constexpr Operation her2k = rank_update(
    {nullptr, nullptr, "cher2k", "zher2k"}, {uplo, trans_a, n, k, alpha, a, lda, b, ldb, real_beta, c, ldc});

}  // namespace shunt::op
