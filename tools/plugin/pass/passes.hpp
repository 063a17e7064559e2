// The plugin's passes. They run in this order, at every -O level. Each says whether it changed the module.
#pragma once

#include <llvm/IR/PassManager.h>

#include "tools/plugin/pass/findings.hpp"

namespace shunt::plugin {

// At the pipeline's early simplification, before LLVM has inlined, unrolled or rotated anything.
bool replace_loops(llvm::Module& module, llvm::ModuleAnalysisManager& analyses, Findings& findings);
bool replace_matmuls(llvm::Module& module, llvm::ModuleAnalysisManager& analyses, Findings& findings);

// After the optimiser, when wrappers and containers have been inlined.
bool defer_calls(llvm::Module& module, llvm::ModuleAnalysisManager& analyses, Findings& findings);
bool add_probes(llvm::Module& module, llvm::ModuleAnalysisManager& analyses, Findings& findings);

}  // namespace shunt::plugin
