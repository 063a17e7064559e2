// Runs a `Call` by a library's Fortran routine.
#pragma once

#include "backends/routine/call.hpp"

namespace shunt {

// `function` has gfortran's conventions, and the call's integers fit 32 bits. LAPACK's arrays of integers
// have the library's width. A function's value is stored at `call.result`, an index as int64_t.
void call_fortran(void* function, const Call& call);

}  // namespace shunt
