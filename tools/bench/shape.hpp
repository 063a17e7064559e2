// One line of a shape list, "routine flags m n k", as a `Call` that has flags and sizes but no data.
#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "backends/routine/table.hpp"

namespace shunt::tools {

// U is the operand b, and V's adjoint is c. Job O leaves the larger of them in A.
constexpr Extents singular_extents(const Call& call) {
  const Extent a{call.m, call.n};
  const int64_t rank = std::min(call.m, call.n);
  if (call.job == 'A') return {a, {call.m, call.m}, {call.n, call.n}};
  const bool has_u = call.job == 'S' || (call.job == 'O' && call.m < call.n);
  const bool has_v = call.job == 'S' || (call.job == 'O' && call.m >= call.n);
  return {a, has_u ? Extent{call.m, rank} : Extent{}, has_v ? Extent{rank, call.n} : Extent{}};
}

// The reduction to bidiagonal form is four eliminations' work, and vectors take about as much again twice.
constexpr double singular_work(const Call& call) {
  return op::elimination(call) * (call.job == 'N' ? 4 : 12);
}

// Shunt only forwards gesdd, so its table lacks it. The signature stops short of the workspaces.
inline constexpr Operation gesdd{
    .names = {"sgesdd", "dgesdd", "cgesdd", "zgesdd"},
    .level = Level::lapack,
    .args = {Arg::job, Arg::m, Arg::n, Arg::a, Arg::lda, Arg::values, Arg::b, Arg::ldb, Arg::c, Arg::ldc},
    .shape = op::getrf.shape,
    .extents = singular_extents,
    .multiply_adds = singular_work,
};

// Throws a `Failure` that names the cause.
Call parse_shape(std::string_view line);

// Throws a `Failure` if the operands are too large with `pad` more elements in each column.
void require_room(const Call& call, int pad);

// In argument order; empty if the routine has none.
std::string flags_of(const Call& call);

// The line that `parse_shape` reads.
std::string shape_line(const Call& call);

}  // namespace shunt::tools
