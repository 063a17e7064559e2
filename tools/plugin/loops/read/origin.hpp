// Whose code a piece of a draft is.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/DebugInfoMetadata.h>

namespace shunt::plugin::loops {

// Fortran's intrinsics and C++'s algorithms. Their loops are found where they are called, at the user's line.
bool is_of_library(const llvm::DISubprogram* function);

// Whether it was written in another of the user's functions.
bool is_inlined(const llvm::Loop& loop);

// Where the user's function that holds `loop` has the code at `location`, or the call that leads to it.
llvm::DebugLoc beside(const llvm::Loop& loop, llvm::DebugLoc location);

}  // namespace shunt::plugin::loops
