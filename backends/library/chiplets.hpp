// This machine's chiplets, by a private hwloc: MPI and TBB programs bring their own under the same name.
#pragma once

#include "backends/machine/topology.hpp"

namespace shunt {

// Without hwloc or an L3 cache, all of `allowed` is one.
std::vector<Chiplet> find_chiplets(const cpu_set_t& allowed);

}  // namespace shunt
