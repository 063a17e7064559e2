// Runs a `Call` by a library's Fortran routine.
#pragma once

#include "backends/routine/call.hpp"

namespace shunt {

// `function` has 32-bit integers and gfortran's conventions, and the call's integers fit 32 bits.
// A function's value is stored at `call.result`, an index as int64_t.
void call_fortran(void* function, const Call& call);

}  // namespace shunt
