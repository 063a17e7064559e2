// Gives a scalar one element for each iteration, so that it no longer ties the iterations together.
#pragma once

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

// For accumulators, and for reals in memory, such as a static one, that each iteration sets before it reads.
void expand_scalars(Nest& nest);

}  // namespace shunt::plugin::loops
