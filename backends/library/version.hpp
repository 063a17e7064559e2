// What a BLAS or LAPACK says of itself.
#pragma once

#include <string>

#include "backends/library/probe.hpp"

namespace shunt {

// Such as "OpenBLAS 0.3.21 SkylakeX" or "LAPACK 3.11.0". Empty if it does not tell.
std::string version_of(const SymbolLookup& find);

}  // namespace shunt
