// Turns counts of iterations into indices of arrays, so that the way a loop was written leaves no trace.
#pragma once

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

// Afterwards each loop has its bounds, and the conditions have no counters.
void choose_coordinates(Nest& nest);

}  // namespace shunt::plugin::loops
