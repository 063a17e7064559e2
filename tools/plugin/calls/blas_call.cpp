#include "tools/plugin/calls/blas_call.hpp"

#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>

#include "backends/routine/table.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

bool is_array(Arg role) { return role >= Arg::a && role <= Arg::y; }

const Routine* routine_named(StringRef name) {
  if (name.consume_front("cblas_")) {
    name.consume_back("_sub");
  } else if (!name.consume_back("_")) {
    return nullptr;
  }
  return find_routine(name);
}

// Fortran's string lengths, and the address of a complex result, may follow.
bool has_tables_arguments(const BlasCall& call, bool is_cblas) {
  const Signature& roles = call.operation().args;
  return call.instruction->arg_size() >= call.first + roles.size() && all_of(roles, [&](Arg role) {
           const Type& type = *call.argument(role)->getType();
           if (is_cblas && (is_flag(role) || is_integer(role))) return type.isIntegerTy();
           return type.isPointerTy() || (is_cblas && type.isFloatingPointTy() && is_scalar(role));
         });
}

}  // namespace

Value* BlasCall::argument(Arg role) const {
  const Signature& roles = operation().args;
  return instruction->getArgOperand(first + (find(roles, role) - roles.begin()));
}

std::vector<Value*> BlasCall::arrays() const {
  std::vector<Value*> arrays;
  for (const Arg role : operation().args) {
    if (is_array(role)) arrays.push_back(argument(role));
  }
  return arrays;
}

// The BLAS writes its last array, and only swap and rot another too.
std::vector<Value*> BlasCall::written_arrays() const {
  if (routine->operation == &op::swap || routine->operation == &op::rot) return arrays();
  return {arrays().back()};
}

MapVector<Function*, BlasCalls> find_blas_calls(Module& module) {
  SmallDenseMap<const Value*, const Routine*> declared;
  for (const Function& function : module) {
    const Routine* routine = function.isDeclaration() ? routine_named(function.getName()) : nullptr;
    if (routine != nullptr) declared[&function] = routine;
  }
  MapVector<Function*, BlasCalls> calls;
  if (declared.empty()) return calls;
  for (Function& function : module) {
    for (Instruction& each : instructions(function)) {
      auto* instruction = dyn_cast<CallBase>(&each);
      const Routine* routine =
          instruction != nullptr ? declared.lookup(instruction->getCalledOperand()) : nullptr;
      if (routine == nullptr || instruction->isMustTailCall()) continue;
      const bool is_cblas = instruction->getCalledOperand()->getName().starts_with("cblas_");
      const BlasCall call{instruction, routine,
                          is_cblas && routine->operation->level != Level::blas1 ? 1U : 0U};
      if (has_tables_arguments(call, is_cblas)) calls[&function].push_back(call);
    }
  }
  return calls;
}

}  // namespace shunt::plugin
