// Turns a nest's loads and stores into its statements.
#pragma once

#include <llvm/IR/IntrinsicInst.h>

#include "tools/plugin/loops/read/memory.hpp"
#include "tools/plugin/loops/read/values.hpp"

namespace shunt::plugin::loops {

// A comparison of counters divides a loop's body into paths, each with a part of the domain.
struct Path {
  Values values;
  std::vector<NodeId> cells;
  std::vector<NodeId> limits{};
};

class Effects {
 public:
  // Gives `start` the cells as they are before the nest.
  Effects(Nest& nest, const Cells& cells, Path& start);

  // Adds those that `end` has changed to the nest.
  void keep_cells(const Path& end);

  int add_loop(const llvm::Loop& source, const Path& outside);
  NodeId read_now(NodeId address, Type type, const Path& path);
  void assign(NodeId address, NodeId value, const Path& path, const llvm::Instruction& source);
  void load(const llvm::LoadInst& load, Path& path);
  void store(const llvm::StoreInst& store, Path& path);

  // A memcpy, or a memset to 0, as a loop over reals of the type that the nest stores.
  void fill(const llvm::MemIntrinsic& call, Path& path);

  // As in `if (y[i] < 0) y[i] = 0`. Storing the old value back is safe where the iteration stores the element
  // anyway.
  bool store_if(const llvm::BranchInst& branch, bool side, Path& path);

 private:
  Nest& nest_;
  Graph& graph_;
  const Cells& cells_;
  std::vector<NodeId> places_;  // of the cells, as reads
};

}  // namespace shunt::plugin::loops
