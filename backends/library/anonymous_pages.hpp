// threadpoolctl 3.7 reads /proc/self/maps, and raises an error on a BLAS or an OpenMP runtime that the
// program's namespace does not have. Earlier releases never see another namespace, and later ones pass over
// it.
#pragma once

#include "backends/library/probe.hpp"

namespace shunt {

// In a Python process, replaces the pages of such a private library with anonymous copies. It must not be
// running.
void hide_from_threadpoolctl(const SymbolLookup& find);

}  // namespace shunt
