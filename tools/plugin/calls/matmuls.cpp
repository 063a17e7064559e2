// Offers Fortran's matmul to Shunt before flang's own routine runs.
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include "tools/plugin/calls/weak.hpp"
#include "tools/plugin/pass/passes.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

// A descriptor's dimensions are its eighth field. 0 if the descriptor was made elsewhere.
uint64_t rank_of(const Value* descriptor) {
  constexpr unsigned dimensions = 7;
  const auto* local = dyn_cast<AllocaInst>(descriptor);
  const auto* fields = local != nullptr ? dyn_cast<StructType>(local->getAllocatedType()) : nullptr;
  if (fields == nullptr || fields->getNumElements() <= dimensions) return 0;
  const auto* array = dyn_cast<ArrayType>(fields->getElementType(dimensions));
  return array != nullptr ? array->getNumElements() : 0;
}

std::string formula_of(const CallInst& call, bool is_transposed) {
  const std::string a = is_transposed ? "A[k,i]" : "A[i,k]";
  if (rank_of(call.getArgOperand(0)) != 1) return "C[i,j] = sum_k " + a + "*B[k,j]";
  if (rank_of(call.getArgOperand(1)) == 1 || rank_of(call.getArgOperand(2)) == 2)
    return "y[j] = sum_k x[k]*B[k,j]";
  return "y[i] = sum_k " + a + "*x[k]";
}

void offer(CallInst& call, const Place& place, bool is_transposed) {
  Module& module = *call.getModule();
  IRBuilder<> builder(&call);
  Type *pointer = builder.getPtrTy(), *flag = builder.getInt1Ty();
  Function* matmul =
      weak_function(module, "shunt_loop_matmul", flag, {pointer, pointer, pointer, pointer, flag});
  matmul->addParamAttr(4, Attribute::ZExt);

  BasicBlock* without_shunt = call.getParent();
  enter_if(builder, builder.CreateIsNotNull(matmul));
  Value* is_taken = builder.CreateCall(
      matmul, {source_constant(module, place), call.getArgOperand(0), call.getArgOperand(1),
               call.getArgOperand(2), builder.getInt1(is_transposed)});
  BasicBlock* with_shunt = builder.GetInsertBlock();
  builder.SetInsertPoint(&call);
  PHINode* is_done = builder.CreatePHI(flag, 2);
  is_done->addIncoming(builder.getFalse(), without_shunt);
  is_done->addIncoming(is_taken, with_shunt);
  enter_if(builder, builder.CreateNot(is_done));
  call.moveBefore(&*builder.GetInsertPoint());
}

}  // namespace

bool replace_matmuls(Module& module, ModuleAnalysisManager& /*analyses*/, Findings& findings) {
  bool has_changed = false;
  for (Function& routine : module) {
    StringRef types = routine.getName();
    if (!types.consume_front("_FortranAMatmul")) continue;
    const bool is_transposed = types.consume_front("Transpose");
    const bool fits =
        is_contained({"Real4Real4", "Real8Real8", "Complex4Complex4", "Complex8Complex8"}, types);
    for (User* user : to_vector(routine.users())) {
      auto* call = dyn_cast<CallInst>(user);
      if (call == nullptr || call->getCalledFunction() != &routine || !call->use_empty()) continue;
      const Place place = place_of(call->getDebugLoc(), *call->getFunction());
      findings.push_back(
          {.kind = fits ? Finding::Kind::operation : Finding::Kind::near_miss,
           .place = place,
           .name = "matmul",
           .formula = formula_of(*call, is_transposed),
           .reason = fits ? "" : "the operands are not both real, or both complex, of kind 4 or 8"});
      if (!fits || is_opted_out(call->getDebugLoc(), *call->getFunction())) continue;
      offer(*call, place, is_transposed);
      has_changed = true;
    }
  }
  return has_changed;
}

}  // namespace shunt::plugin
