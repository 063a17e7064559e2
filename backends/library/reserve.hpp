// Memory that is set aside for the private libraries. When an allocation fails, OpenBLAS tries again for ever
// or crashes, and BLIS aborts, perhaps with half a result written. So theirs never fail: all that they can
// want is mapped before they are called, and is touched only if the system refuses them.
#pragma once

#include <cstddef>

#include "backends/library/bridge.hpp"

namespace shunt {

// For good. False if memory has run out, or is not allowed.
bool grow_reserve(size_t bytes) noexcept;

// How many of OpenBLAS's buffers it has supplied.
int buffers_from_reserve() noexcept;

// Once: gives an allocator that turns to the reserve where `system` fails.
Allocator backed_by_reserve(const Allocator& system) noexcept;

}  // namespace shunt
