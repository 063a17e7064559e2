// A private, single-threaded copy of a BLAS library, used whole or under splits.
#pragma once

#include <memory>

#include "backends/library/vendor.hpp"
#include "backends/registry.hpp"

namespace shunt {

std::unique_ptr<Backend> make_library_backend(Vendor vendor, const BackendRequest& request);

template <Vendor vendor>
std::unique_ptr<Backend> make_library_backend(const BackendRequest& request) {
  return make_library_backend(vendor, request);
}

}  // namespace shunt
