// The stages of LAPACK's drivers, for a caller with 64-bit integers.
#pragma once

#include "backends/routine/call.hpp"
#include "shim/arch/registers.hpp"

namespace shunt {

// Whether each integer that a plan would read fits 32 bits.
bool stage_fits(const Routine& stage, Passed& passed);

// After a plan has run.
void widen_stage_results(const Routine& stage, Passed& passed);

}  // namespace shunt
