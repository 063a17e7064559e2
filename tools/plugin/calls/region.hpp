// A deferred region that is proved safe, and the code that opens and closes it.
#pragma once

#include "tools/plugin/calls/blas_call.hpp"

namespace shunt::plugin {

struct Region {
  BlasCalls calls;
  bool is_loop;
  // It closes before each of these. Every way out leads to one, and other ways may too.
  std::vector<llvm::Instruction*> ends{};
  // Before each of these it closes, and stays closed up to an end.
  std::vector<llvm::Instruction*> stops{};
};

// Of one function. A region opens before the call at which it has seen enough work, in calls that are long
// enough to queue, or before the first such call if its last run was long. So a run of tiny calls costs only
// a comparison a call.
void emit_regions(const std::vector<Region>& regions);

}  // namespace shunt::plugin
