// Divides a nest into operators and what is left between them, where its dependences allow.
#pragma once

#include "tools/plugin/loops/match/match.hpp"

namespace shunt::plugin::loops {

// An operator, or statements that stay in loops.
struct Part {
  StatementSet statements;
  std::optional<Match> match;
};

struct Division {
  std::vector<Part> parts;  // in an order in which they may run
  StatementSet cyclic = 0;  // the statements that depend on their own earlier iterations
};

Division divide(Nest& nest, const Layout& layout, Dependences& dependences);

}  // namespace shunt::plugin::loops
