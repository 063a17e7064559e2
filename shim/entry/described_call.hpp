// The slow path of the routine table for renamed libraries and 64-bit integers.
#pragma once

#include "shim/arch/registers.hpp"
#include "shim/symbols/symbol.hpp"

namespace shunt {

// Counts and completes the call. Bad arguments are left to the host, whose handler has the family's name.
void complete_described(Passed& passed, const Symbol& symbol, const void* site);

}  // namespace shunt
