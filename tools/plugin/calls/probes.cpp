// Tells the runtime the source line of each BLAS call, while a report is wanted.
#include <llvm/IR/Module.h>

#include "tools/plugin/calls/blas_call.hpp"
#include "tools/plugin/calls/weak.hpp"
#include "tools/plugin/pass/passes.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

void probe(CallBase& call) {
  // The runtime knows a call by its return address.
  call.setCannotMerge();
  if (auto* plain = dyn_cast<CallInst>(&call); plain != nullptr && !plain->isMustTailCall())
    plain->setTailCallKind(CallInst::TCK_NoTail);
  Module& module = *call.getModule();
  IRBuilder<> builder(&call);
  Type* flag = builder.getInt32Ty();
  Constant* wanted = weak_variable(module, "shunt_probes_wanted", flag);
  enter_if(builder, builder.CreateIsNotNull(wanted));
  enter_if(builder, builder.CreateIsNotNull(builder.CreateLoad(flag, wanted)), true);
  builder.CreateCall(weak_function(module, "shunt_probe", builder.getVoidTy(), {builder.getPtrTy()}),
                     {source_constant(module, place_of(call.getDebugLoc(), *call.getFunction()))});
}

}  // namespace

bool add_probes(Module& module, ModuleAnalysisManager& /*analyses*/, Findings& /*findings*/) {
  bool has_changed = false;
  for (const auto& [function, calls] : find_blas_calls(module)) {
    for (const BlasCall& call : calls) {
      if (is_opted_out(call.instruction->getDebugLoc(), *function)) continue;
      probe(*call.instruction);
      has_changed = true;
    }
  }
  return has_changed;
}

}  // namespace shunt::plugin
