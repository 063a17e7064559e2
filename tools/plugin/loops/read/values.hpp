// Turns instructions that only compute into nodes, for one path through a nest.
#pragma once

#include <llvm/ADT/DenseMap.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Instructions.h>

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

// Throws for a type that no operator has.
Type type_of(const llvm::Type* type);

// A function such as exp, whose only side effect is on errno.
bool is_mathematical(const llvm::CallBase& call);

// A call that computes nothing, such as the mark of a variable's lifetime.
bool is_annotation(const llvm::Instruction& instruction);

class Values {
 public:
  // `prototypes` is shared by all paths, so that like instructions give one node.
  Values(Nest& nest, const llvm::Loop& root, std::vector<const llvm::Instruction*>& prototypes)
      : nest_(&nest), root_(&root), prototypes_(&prototypes) {}

  // For a value that has been set, or that is known before the nest.
  NodeId of(const llvm::Value* value);
  bool has(const llvm::Value* value) const { return known_.contains(value); }
  void set(const llvm::Value* value, NodeId node) { known_[value] = node; }

  // Throws if it does more than compute.
  NodeId compute(const llvm::Instruction& instruction);

  // The left operand less the right one, as the comparison sees them.
  Polynomial difference(const llvm::ICmpInst& comparison);

  // The x of max(x, 0), where that is taken to be x. Fortran's sizes have this form.
  NodeId unclamped(const llvm::SelectInst& select);

  void require(Condition::Kind kind, NodeId value) { nest_->conditions.push_back({kind, value, loop}); }

  int loop = no_loop;

 private:
  NodeId as_polynomial(const llvm::Instruction& instruction);
  NodeId binary(const llvm::Instruction& instruction);
  NodeId in_elements(const Polynomial& bytes, int64_t size);
  NodeId element_address(const llvm::Instruction& instruction);
  Polynomial as_signed(const llvm::Value* value);
  Polynomial as_unsigned(const llvm::Value* value);

  Nest* nest_;
  const llvm::Loop* root_;
  std::vector<const llvm::Instruction*>* prototypes_;
  llvm::DenseMap<const llvm::Value*, NodeId> known_;
  int depth_ = 0;
};

}  // namespace shunt::plugin::loops
