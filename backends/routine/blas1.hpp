// The routine table: BLAS level 1.
#pragma once

#include "backends/routine/operation.hpp"

namespace shunt::op {

using enum Arg;
using Names = std::array<const char*, 4>;

constexpr Operation on_vectors(Names names, Signature args, Returns returns, Freedom freedom) {
  return {.names = names,
          .level = Level::blas1,
          .args = args,
          .shape = [](const Call& call) { return Shape{call.n}; },
          .extents =
              [](const Call& call) {
                return Extents{.b = {call.n}, .c = {call.operation().args.has(y) ? call.n : 0}};
              },
          .multiply_adds = [](const Call& call) { return static_cast<double>(call.n); },
          .returns = returns,
          .freedom = freedom};
}

constexpr Operation update(Names names, Signature args, Freedom freedom = Freedom::any) {
  return on_vectors(names, args, Returns::nothing, freedom);
}

constexpr Operation reduction(Names names, Signature args, Returns returns, Freedom freedom = Freedom::any) {
  return on_vectors(names, args, returns, freedom);
}

inline constexpr Operation axpy = update({"saxpy", "daxpy", "caxpy", "zaxpy"}, {n, alpha, x, incx, y, incy});
inline constexpr Operation copy = update({"scopy", "dcopy", "ccopy", "zcopy"}, {n, x, incx, y, incy});
inline constexpr Operation swap = update({"sswap", "dswap", "cswap", "zswap"}, {n, x, incx, y, incy});
inline constexpr Operation scal = update({"sscal", "dscal", "cscal", "zscal"}, {n, alpha, x, incx});
inline constexpr Operation real_scal =
    update({nullptr, nullptr, "csscal", "zdscal"}, {n, real_alpha, x, incx});
inline constexpr Operation rot =
    update({"srot", "drot", "csrot", "zdrot"}, {n, x, incx, y, incy, real_alpha, real_beta});
inline constexpr Operation rotm = update({"srotm", "drotm"}, {n, x, incx, y, incy, a});
inline constexpr Operation rotg =
    update({"srotg", "drotg", "crotg", "zrotg"}, {a, b, c, result}, Freedom::none);
inline constexpr Operation rotmg = update({"srotmg", "drotmg"}, {a, b, c, alpha, result}, Freedom::none);

inline constexpr Operation dot =
    reduction({"sdot", "ddot", "cdotu", "zdotu"}, {n, x, incx, y, incy}, Returns::element);
inline constexpr Operation dotc =
    reduction({nullptr, nullptr, "cdotc", "zdotc"}, {n, x, incx, y, incy}, Returns::element);
inline constexpr Operation sdsdot =
    reduction({"sdsdot"}, {n, alpha, x, incx, y, incy}, Returns::element, Freedom::none);
inline constexpr Operation dsdot =
    reduction({"dsdot"}, {n, x, incx, y, incy}, Returns::wide_real, Freedom::none);
inline constexpr Operation nrm2 =
    reduction({"snrm2", "dnrm2", "scnrm2", "dznrm2"}, {n, x, incx}, Returns::real);
inline constexpr Operation asum =
    reduction({"sasum", "dasum", "scasum", "dzasum"}, {n, x, incx}, Returns::real);
inline constexpr Operation iamax =
    reduction({"isamax", "idamax", "icamax", "izamax"}, {n, x, incx}, Returns::index, Freedom::none);

}  // namespace shunt::op
