// A LAPACK with 64-bit integers, for a weak reference to a renamed routine that no loaded library has.
#pragma once

#include "shim/host/binding.hpp"

namespace shunt {

// By the plain name. The function is null if the system has no such library. Uses the dynamic loader.
Binding wide_stand_in(const char* name) noexcept;

}  // namespace shunt
