#include "tools/plugin/pass/passes.hpp"

namespace shunt::plugin {

bool replace_loops(llvm::Module& /*module*/, llvm::ModuleAnalysisManager& /*analyses*/,
                   Findings& /*findings*/) {
  return false;
}

}  // namespace shunt::plugin
