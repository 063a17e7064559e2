// The arrays of BLAS calls that may still be queued, and the proof that other code keeps off them.
#pragma once

#include <llvm/ADT/SmallPtrSet.h>

#include "tools/plugin/calls/blas_call.hpp"

namespace shunt::plugin {

using Objects = llvm::SmallPtrSet<const llvm::Value*, 8>;

// All that `pointer` may point into.
llvm::SmallVector<const llvm::Value*, 4> objects_of(const llvm::Value* pointer);

// The variables of a function whose addresses go nowhere but to the BLAS and to flang's descriptor routines,
// which keep none. No pointer to one can come from memory.
Objects find_private_locals(const llvm::Function& function, const BlasCalls& calls);

// flang's test of whether an array section must be copied before a call.
bool is_contiguity_test(const llvm::Value& value);
// The copy itself, in or out.
bool is_section_copy(const llvm::Value& value);

// It reasons about whole objects, never about offsets, so what it proves holds across a loop's iterations.
class Pending {
 public:
  explicit Pending(const Objects& private_locals) : private_locals_(private_locals) {}

  void add(const BlasCall& call);

  // Why the calls must be complete before `instruction`, or null.
  const char* obstacle(const llvm::Instruction& instruction) const;

  // The same before `call` is queued, which reads its sizes and flags at once.
  const char* obstacle(const BlasCall& call) const;

 private:
  bool are_distinct(const llvm::Value* object, const llvm::Value* array) const;
  bool is_apart(const llvm::Value* pointer, const Objects& arrays) const;
  bool is_of_other_type(const llvm::LoadInst& load) const;
  const char* obstacle_in_call(const llvm::CallBase& call) const;

  const Objects& private_locals_;
  Objects used_, written_;
  bool writes_any_type_ = false;  // old programs move integers with dcopy and sswap
  bool writes_floats_ = false;
};

}  // namespace shunt::plugin
