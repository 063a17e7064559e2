#include "tools/plugin/calls/weak.hpp"

#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

namespace shunt::plugin {

using namespace llvm;

Function* weak_function(Module& module, StringRef name, Type* result, ArrayRef<Type*> parameters) {
  if (Function* known = module.getFunction(name)) return known;
  Function* function = Function::Create(FunctionType::get(result, parameters, false),
                                        GlobalValue::ExternalWeakLinkage, name, module);
  function->setDoesNotThrow();
  return function;
}

GlobalVariable* weak_variable(Module& module, StringRef name, Type* type) {
  auto* variable = cast<GlobalVariable>(module.getOrInsertGlobal(name, type));
  if (variable->isDeclaration()) variable->setLinkage(GlobalValue::ExternalWeakLinkage);
  return variable;
}

void enter_if(IRBuilder<>& builder, Value* condition, bool is_rare) {
  const DebugLoc location = builder.getCurrentDebugLocation();
  MDNode* weights = is_rare ? MDBuilder(builder.getContext()).createUnlikelyBranchWeights() : nullptr;
  builder.SetInsertPoint(SplitBlockAndInsertIfThen(condition, builder.GetInsertPoint(), false, weights));
  builder.SetCurrentDebugLocation(location);
}

}  // namespace shunt::plugin
