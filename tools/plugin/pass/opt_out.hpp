// Code that must stay as it was written: by a flag, a comment or an attribute, or because it is built with a
// sanitizer or strict floating point.
#pragma once

#include <llvm/IR/DebugLoc.h>
#include <llvm/IR/Function.h>

namespace shunt::plugin {

// Notes the opted-out lines in the module, where they outlast inlining. Comes before the questions below.
void note_opt_outs(llvm::Module& module);

// Why the code at `location`, or a call that it was inlined into, is opted out. Empty if it is not.
llvm::StringRef opt_out_reason(const llvm::DebugLoc& location, const llvm::Module& module);

// Whether the source asks that the code at `location` be left as it is.
bool is_opted_out(const llvm::DebugLoc& location, const llvm::Function& function);

}  // namespace shunt::plugin
