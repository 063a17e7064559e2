// The BLAS without any library or kernel: the host of a program's own loops, and the last resort for a call
// that the GPU has left half done.
#pragma once

#include "backends/routine/call.hpp"

namespace shunt {

// Serves level 3, level 2 in full storage but for the Hermitian routines and gerc, and the real axpy, scal,
// dot, nrm2 and asum. Both scalars are whole elements, even where the routine takes real ones.
void run_by_plain_loops(const Call& call) noexcept;

}  // namespace shunt
