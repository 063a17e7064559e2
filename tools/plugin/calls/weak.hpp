// References to libshunt.so that leave a program able to link and run without it.
#pragma once

#include <llvm/IR/IRBuilder.h>

namespace shunt::plugin {

// Null at run time if Shunt is not loaded. Never throws.
llvm::Function* weak_function(llvm::Module& module, llvm::StringRef name, llvm::Type* result,
                              llvm::ArrayRef<llvm::Type*> parameters);

// Likewise, its address is null without Shunt.
llvm::GlobalVariable* weak_variable(llvm::Module& module, llvm::StringRef name, llvm::Type* type);

// The program goes on at the builder's place only if `condition` holds. The rest of the block runs either
// way.
void enter_if(llvm::IRBuilder<>& builder, llvm::Value* condition, bool is_rare = false);

}  // namespace shunt::plugin
