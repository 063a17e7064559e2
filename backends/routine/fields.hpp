// The fields of a `Call` by argument role, and the C++ types of a routine's scalars.
#pragma once

#include <complex>
#include <tuple>
#include <type_traits>

#include "backends/routine/table.hpp"

namespace shunt {

// Each accessor folds to one load where `arg` is a constant. `AnyCall` is `Call`, const or not.
template <class AnyCall>
[[gnu::always_inline]] constexpr auto& flag_field(AnyCall& call, Arg arg) {
  switch (arg) {
    case Arg::side: return call.side;
    case Arg::uplo: return call.uplo;
    case Arg::trans_a: return call.trans_a;
    case Arg::trans_b: return call.trans_b;
    case Arg::diag: return call.diag;
    default: return call.job;
  }
}

template <class AnyCall>
[[gnu::always_inline]] constexpr auto integer_field(AnyCall& call, Arg arg) -> decltype((call.m)) {
  switch (arg) {
    case Arg::m: return call.m;
    case Arg::n: return call.n;
    case Arg::k: return call.k;
    case Arg::ku: return call.ku;
    case Arg::lda: return call.a.ld;
    case Arg::ldb:
    case Arg::incx: return call.b.ld;
    case Arg::ldc:
    case Arg::incy: return call.c.ld;
    case Arg::lwork: return call.lapack->work.size;
    case Arg::lrwork: return call.lapack->rwork.size;
    default: return call.lapack->iwork.size;
  }
}

template <class AnyCall>
[[gnu::always_inline]] constexpr auto& scalar_field(AnyCall& call, Arg arg) {
  return arg == Arg::alpha || arg == Arg::real_alpha ? call.alpha : call.beta;
}

template <class AnyCall>
[[gnu::always_inline]] constexpr auto array_field(AnyCall& call, Arg arg) -> decltype((call.result)) {
  switch (arg) {
    case Arg::a: return call.a.data;
    case Arg::b:
    case Arg::x: return call.b.data;
    case Arg::c:
    case Arg::y: return call.c.data;
    case Arg::result: return call.result;
    case Arg::pivots: return call.lapack->pivots;
    case Arg::values: return call.lapack->values;
    case Arg::work: return call.lapack->work.data;
    case Arg::rwork: return call.lapack->rwork.data;
    case Arg::iwork: return call.lapack->iwork.data;
    default: return call.lapack->info;
  }
}

// Up to four flags in argument order, the first in the lowest byte.
[[gnu::always_inline]] constexpr uint32_t packed_flags(const Call& call) {
  const Signature& args = call.operation().args;
  const auto letter = [&](size_t i) __attribute__((always_inline)) {
    return i < args.flags() ? uint32_t{static_cast<unsigned char>(flag_field(call, args[i]))} << (8 * i) : 0;
  };
  return letter(0) | letter(1) | letter(2) | letter(3);
}

[[gnu::always_inline]] constexpr bool is_strided(const Call& call) {
  return (call.operation().args.has(Arg::x) && call.x().ld != 1) ||
         (call.operation().args.has(Arg::y) && call.y().ld != 1);
}

template <Precision P>
using Real = std::conditional_t<is_single(P), float, double>;

template <Precision P>
using Element = std::conditional_t<is_complex(P), std::complex<Real<P>>, Real<P>>;

// What routine `R` of the table returns by gfortran's convention.
template <size_t R>
using Result = std::tuple_element_t<
    static_cast<size_t>(routines[R].operation->returns),
    std::tuple<void, Element<routines[R].precision>, Real<routines[R].precision>, double, int64_t>>;

}  // namespace shunt
