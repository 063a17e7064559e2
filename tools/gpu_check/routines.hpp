// Checks every routine that the GPU backend offers against the CPU, through the backend's own plans.
#pragma once

#include "tools/gpu_check/options.hpp"

namespace shunt::tools {

// Prints a line for each routine. False if any is wrong, or left a call to the CPU that it should not have.
bool check_routines(const CheckOptions& options);

}  // namespace shunt::tools
