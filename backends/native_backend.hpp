// Shunt's own kernels, dense and sparse, as one backend.
#pragma once

#include <memory>

#include "backends/machine/cpu.hpp"
#include "backends/registry.hpp"

namespace shunt {

std::unique_ptr<Backend> make_native_backend(const BackendRequest& request);

// With the kernels for `unit`, which the processor must have.
std::unique_ptr<Backend> make_native_backend_for(VectorUnit unit, const BackendRequest& request);

}  // namespace shunt
