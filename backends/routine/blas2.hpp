// The routine table: BLAS level 2. A symmetric operation is Hermitian in c and z.
#pragma once

#include <utility>

#include "backends/routine/blas1.hpp"

namespace shunt::op {

// A row-major matrix is the transpose of the same memory read by columns.
constexpr void undo_transpose(Call& call) {
  call.conjugated = call.trans_a == 'C' && is_complex(call.precision());
  call.trans_a = call.trans_a == 'N' ? 'T' : 'N';
}

constexpr Extents general_product_extents(const Call& call, int64_t stored_rows) {
  const bool plain = call.trans_a == 'N';
  return {{stored_rows, call.n}, {plain ? call.n : call.m}, {plain ? call.m : call.n}};
}

inline constexpr Operation gemv{
    .names = {"sgemv", "dgemv", "cgemv", "zgemv"},
    .level = Level::blas2,
    .args = {trans_a, m, n, alpha, a, lda, x, incx, beta, y, incy},
    .shape =
        [](const Call& call) {
          return Shape{call.m, call.n};
        },
    .extents = [](const Call& call) { return general_product_extents(call, call.m); },
    .multiply_adds = [](const Call& call) { return product(call.m, call.n); },
    .from_row_major =
        [](Call& call) {
          std::swap(call.m, call.n);
          undo_transpose(call);
        },
};

inline constexpr Operation gbmv{
    .names = {"sgbmv", "dgbmv", "cgbmv", "zgbmv"},
    .level = Level::blas2,
    .args = {trans_a, m, n, k, ku, alpha, a, lda, x, incx, beta, y, incy},
    .shape =
        [](const Call& call) {
          return Shape{call.m, call.n, call.k + call.ku};
        },
    .extents = [](const Call& call) { return general_product_extents(call, call.k + call.ku + 1); },
    .multiply_adds = [](const Call& call) { return product(call.k + call.ku + 1, call.n); },
    .from_row_major =
        [](Call& call) {
          std::swap(call.m, call.n);
          std::swap(call.k, call.ku);
          undo_transpose(call);
        },
};

constexpr Operation outer_product(Names names, void (*from_row_major)(Call&)) {
  return {.names = names,
          .level = Level::blas2,
          .args = {m, n, alpha, x, incx, y, incy, a, lda},
          .shape = gemv.shape,
          .extents =
              [](const Call& call) {
                return Extents{{call.m, call.n}, {call.m}, {call.n}};
              },
          .multiply_adds = gemv.multiply_adds,
          .from_row_major = from_row_major};
}

inline constexpr Operation ger = outer_product({"sger", "dger", "cgeru", "zgeru"}, [](Call& call) {
  std::swap(call.m, call.n);
  std::swap(call.x(), call.y());
});

inline constexpr Operation gerc = outer_product({nullptr, nullptr, "cgerc", "zgerc"}, [](Call& call) {
  ger.from_row_major(call);
  call.conjugated = true;
});

// The storage of a square matrix shows in the arguments: banded has k, and packed has no lda.
constexpr Extents square_extents(const Call& call) {
  const Signature& args = call.operation().args;
  const Extent matrix = args.has(k)     ? Extent{call.k + 1, call.n}
                        : args.has(lda) ? Extent{call.n, call.n}
                                        : Extent{call.n * (call.n + 1) / 2};
  return {matrix, {call.n}, {args.has(y) ? call.n : 0}};
}

// Each stored element takes part in one product, or in two where there is a second vector.
constexpr double square_multiply_adds(const Call& call) {
  const Signature& args = call.operation().args;
  const double elements = args.has(k) ? product(call.k + 1, call.n) : product(call.n, call.n + 1) / 2;
  return args.has(y) ? 2 * elements : elements;
}

constexpr void square_from_row_major(Call& call) {
  flip_uplo(call);
  if (call.trans_a != 0) return undo_transpose(call);
  call.conjugated = is_complex(call.precision());
  const bool rank_two_update = call.operation().args.has(y) && !call.operation().args.has(beta);
  if (call.conjugated && rank_two_update) std::swap(call.x(), call.y());
}

constexpr Operation square(Names names, Signature args) {
  return {.names = names,
          .level = Level::blas2,
          .args = args,
          .shape =
              [](const Call& call) {
                return Shape{call.n, 0, call.k};
              },
          .extents = square_extents,
          .multiply_adds = square_multiply_adds,
          .from_row_major = square_from_row_major};
}

inline constexpr Operation symv =
    square({"ssymv", "dsymv", "chemv", "zhemv"}, {uplo, n, alpha, a, lda, x, incx, beta, y, incy});
inline constexpr Operation sbmv =
    square({"ssbmv", "dsbmv", "chbmv", "zhbmv"}, {uplo, n, k, alpha, a, lda, x, incx, beta, y, incy});
inline constexpr Operation spmv =
    square({"sspmv", "dspmv", "chpmv", "zhpmv"}, {uplo, n, alpha, a, x, incx, beta, y, incy});
inline constexpr Operation trmv =
    square({"strmv", "dtrmv", "ctrmv", "ztrmv"}, {uplo, trans_a, diag, n, a, lda, x, incx});
inline constexpr Operation tbmv =
    square({"stbmv", "dtbmv", "ctbmv", "ztbmv"}, {uplo, trans_a, diag, n, k, a, lda, x, incx});
inline constexpr Operation tpmv =
    square({"stpmv", "dtpmv", "ctpmv", "ztpmv"}, {uplo, trans_a, diag, n, a, x, incx});
inline constexpr Operation trsv = square({"strsv", "dtrsv", "ctrsv", "ztrsv"}, trmv.args);
inline constexpr Operation tbsv = square({"stbsv", "dtbsv", "ctbsv", "ztbsv"}, tbmv.args);
inline constexpr Operation tpsv = square({"stpsv", "dtpsv", "ctpsv", "ztpsv"}, tpmv.args);
inline constexpr Operation syr =
    square({"ssyr", "dsyr", "cher", "zher"}, {uplo, n, real_alpha, x, incx, a, lda});
inline constexpr Operation spr = square({"sspr", "dspr", "chpr", "zhpr"}, {uplo, n, real_alpha, x, incx, a});
inline constexpr Operation syr2 =
    square({"ssyr2", "dsyr2", "cher2", "zher2"}, {uplo, n, alpha, x, incx, y, incy, a, lda});
inline constexpr Operation spr2 =
    square({"sspr2", "dspr2", "chpr2", "zhpr2"}, {uplo, n, alpha, x, incx, y, incy, a});

}  // namespace shunt::op
