// Turns nodes back into instructions, on a path that can give up at any point.
#pragma once

#include <llvm/IR/IRBuilder.h>

#include <set>

#include "tools/plugin/loops/model/graph.hpp"

namespace shunt::plugin::loops {

class Code {
 public:
  // Appends to `start`. A requirement that fails leads to `otherwise`.
  Code(const Graph& graph, llvm::BasicBlock* start, llvm::BasicBlock* otherwise)
      : builder(start), graph_(graph), otherwise_(otherwise) {}

  llvm::Value* value(NodeId id);
  llvm::Value* integer(const Polynomial& sum);  // of 64 bits
  llvm::Value* address(const Polynomial& sum);
  llvm::Type* type(Type of);

  // Whether computing it needs no requirement to have been met.
  bool is_harmless(NodeId id);

  // Requirements are tested together, but before anything that is not harmless.
  void require(llvm::Value* condition);
  void test_requirements();

  llvm::BasicBlock* new_block(const char* name) const;
  llvm::AllocaInst* new_local(llvm::Type* of) const;

  // What has been computed, and is used again. Code that does not run on every path has to put it back.
  struct Known {
    std::map<NodeId, llvm::Value*> values;
    std::map<Polynomial, llvm::Value*> integers;
  };
  Known known;
  llvm::IRBuilder<> builder;

 private:
  llvm::Value* compute(NodeId id);
  llvm::Value* copy_of(const Node& node);

  const Graph& graph_;
  llvm::BasicBlock* otherwise_;
  llvm::Value* untested_ = nullptr;
  std::set<NodeId> harmless_;
};

}  // namespace shunt::plugin::loops
