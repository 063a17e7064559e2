// Level 3 without any library: the last resort for a call that the GPU has left half done.
#pragma once

#include "backends/routine/call.hpp"

namespace shunt::gpu {

// Both scalars are whole elements, even where the routine takes real ones.
void run_by_plain_loops(const Call& call) noexcept;

}  // namespace shunt::gpu
