// Puts the guard and the calls before a nest, which stays as the other branch.
#pragma once

#include "tools/plugin/loops/recognition.hpp"

namespace shunt::plugin::loops {

// The nest's function is a copy of `original`. Several readings of one nest are tried in the order that they
// are emitted.
void emit_replacement(Recognition& found, llvm::Function& original);

}  // namespace shunt::plugin::loops
