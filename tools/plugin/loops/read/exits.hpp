// The ways out of a loop.
#pragma once

#include <llvm/Analysis/LoopInfo.h>

namespace shunt::plugin::loops {

// Whether it leads only to the program's end or an exception, as a failed check does.
bool is_dead_end(const llvm::BasicBlock* block);

// The one edge by which the loop ends when no check fails. Throws if it has several.
llvm::Loop::Edge ordinary_exit(const llvm::Loop& loop);

}  // namespace shunt::plugin::loops
