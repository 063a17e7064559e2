// Small gemm by libxsmm's generated kernels.
#pragma once

#include <memory>

#include "backends/machine/cpu.hpp"
#include "backends/registry.hpp"

namespace shunt {

std::unique_ptr<Backend> make_xsmm_backend(const BackendRequest& request);

// With kernels for `unit`, which the processor must have.
std::unique_ptr<Backend> make_xsmm_backend_for(VectorUnit unit, const BackendRequest& request);

}  // namespace shunt
