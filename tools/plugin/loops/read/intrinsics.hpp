// Undoes what flang makes of Fortran's arrays, so that a nest shows what its source says.
#pragma once

#include <llvm/IR/PassManager.h>

namespace shunt::plugin::loops {

// flang moves whole descriptors, of which a loop needs a few fields.
void dissolve_records(llvm::Function& function);

// For sum(a * b), flang fills a new array in one loop and adds it up in another. This makes the first loop
// add, in the same order. The loops must be in LLVM's simplified and closed forms. True if it has changed the
// function.
bool fuse_sums(llvm::Function& function, llvm::FunctionAnalysisManager& analyses);

}  // namespace shunt::plugin::loops
