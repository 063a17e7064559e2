#include "tools/plugin/loops/read/exits.hpp"

#include <llvm/IR/Instructions.h>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {

bool is_dead_end(const llvm::BasicBlock* block) {
  constexpr int farthest = 4;
  for (int i = 0; block != nullptr && i < farthest; ++i) {
    if (llvm::isa<llvm::UnreachableInst, llvm::ResumeInst>(block->getTerminator())) return true;
    const auto* call = llvm::dyn_cast<llvm::InvokeInst>(block->getTerminator());
    block = call != nullptr ? call->getNormalDest() : block->getUniqueSuccessor();
  }
  return false;
}

llvm::Loop::Edge ordinary_exit(const llvm::Loop& loop) {
  llvm::SmallVector<llvm::Loop::Edge> edges;
  loop.getExitEdges(edges);
  // An exception's way out is left for the call to be blamed.
  llvm::erase_if(edges, [](const llvm::Loop::Edge& edge) { return edge.second->isEHPad(); });
  const auto fails = [](const llvm::Loop::Edge& edge) { return is_dead_end(edge.second); };
  if (edges.size() == 1 || (!edges.empty() && llvm::all_of(edges, fails))) return edges.front();
  llvm::erase_if(edges, fails);
  if (edges.size() != 1) throw NearMiss("it has an early exit");
  return edges.front();
}

}  // namespace shunt::plugin::loops
