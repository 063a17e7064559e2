// Brings a nest's statements to the form in which operators are written: each product is added to its array
// by a statement of its own, with no temporary between them.
#pragma once

#include "tools/plugin/loops/analyse/dependence.hpp"

namespace shunt::plugin::loops {

void normalise_sums(Nest& nest, const Layout& layout, Dependences& dependences);

}  // namespace shunt::plugin::loops
