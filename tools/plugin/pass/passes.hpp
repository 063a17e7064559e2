// The plugin's passes. They run in this order at the pipeline's early simplification, at every -O level,
// before LLVM has inlined, unrolled or rotated anything. Each says whether it changed the module.
#pragma once

#include <llvm/IR/PassManager.h>

#include "tools/plugin/pass/findings.hpp"

namespace shunt::plugin {

bool replace_loops(llvm::Module& module, llvm::ModuleAnalysisManager& analyses, Findings& findings);
bool replace_matmuls(llvm::Module& module, llvm::ModuleAnalysisManager& analyses, Findings& findings);

}  // namespace shunt::plugin
