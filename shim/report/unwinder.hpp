// The calling thread's return addresses, by libunwind.
#pragma once

#include <span>

namespace shunt {

// Fills the start of `addresses`, innermost first, and returns that part. It is empty if libunwind cannot be
// used. The first use opens it.
std::span<void*> unwind(std::span<void*> addresses) noexcept;

}  // namespace shunt
