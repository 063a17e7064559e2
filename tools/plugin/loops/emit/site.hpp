// What the runtime is told of a nest, in the layouts of backends/loop/abi.hpp.
#pragma once

#include "tools/plugin/loops/emit/code.hpp"
#include "tools/plugin/loops/recognition.hpp"
#include "tools/plugin/pass/place.hpp"

namespace shunt::plugin::loops {

// The line of the operator's product.
Place place_of(const Nest& nest, const Match& match, const llvm::Function& function);

// A constant loop::Site.
llvm::Constant* site_constant(const Recognition& found, llvm::Function& function);

// Fills an array of loop::View on the stack.
llvm::AllocaInst* emit_views(Code& code, const Recognition& found);

}  // namespace shunt::plugin::loops
