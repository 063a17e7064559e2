// Races square dgemm from pageable memory: Shunt against the CPU, copy-and-call cuBLAS and NVBLAS.
#pragma once

#include "tools/gpu_check/options.hpp"

namespace shunt::tools {

// Prints the times. False if Shunt or the CPU could not finish, or Shunt's forced calls left the GPU.
// A rival that cannot run is named and left out, and no time makes it false.
bool race_dgemm(const CheckOptions& options);

}  // namespace shunt::tools
