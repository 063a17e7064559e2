// A call that the program makes to a routine of Shunt's table, by its Fortran or CBLAS name.
#pragma once

#include <llvm/ADT/MapVector.h>
#include <llvm/IR/InstrTypes.h>

#include <vector>

#include "backends/routine/operation.hpp"

namespace shunt::plugin {

struct BlasCall {
  llvm::CallBase* instruction;
  const Routine* routine;
  unsigned first;  // the arguments before those of the table: CBLAS's layout

  const Operation& operation() const { return *routine->operation; }
  llvm::Value* argument(Arg role) const;
  std::vector<llvm::Value*> arrays() const;
  std::vector<llvm::Value*> written_arrays() const;
};

using BlasCalls = std::vector<BlasCall>;

// By function. A routine that the module defines itself, or calls with other arguments, is not the BLAS's.
llvm::MapVector<llvm::Function*, BlasCalls> find_blas_calls(llvm::Module& module);

}  // namespace shunt::plugin
