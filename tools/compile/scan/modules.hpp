// The order that Fortran's modules impose on a set of files.
#pragma once

#include "tools/compile/scan/unit.hpp"

namespace shunt::tools {

// For each unit, the others that define a module which it uses. Of several, that is the one in the nearest
// folder.
std::vector<std::vector<size_t>> module_providers(const std::vector<Unit>& units);

}  // namespace shunt::tools
