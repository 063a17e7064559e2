#include "tools/plugin/calls/pending.hpp"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/CaptureTracking.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/IntrinsicInst.h>

#include "backends/routine/blas1.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

constexpr const char* may_read = "code between the calls may read an array that they write";
constexpr const char* may_write = "code between the calls may change an array that they use";

bool calls_any_of(const Value& value, std::initializer_list<StringRef> names) {
  const auto* call = dyn_cast<CallBase>(&value);
  return call != nullptr && is_contained(names, call->getCalledOperand()->getName());
}

// An array or a structure may be storage for anything, as a COMMON block is.
bool is_integer_or_pointer_variable(const Value* object) {
  const Type* type = nullptr;
  if (const auto* local = dyn_cast<AllocaInst>(object); local != nullptr && !local->isArrayAllocation())
    type = local->getAllocatedType();
  if (const auto* global = dyn_cast<GlobalVariable>(object)) type = global->getValueType();
  return type != nullptr && type->isIntOrPtrTy();
}

// The name of the accessed type in clang, and the kind and name of the variable in flang.
StringRef access_type(const LoadInst& load) {
  const MDNode* tag = load.getMetadata(LLVMContext::MD_tbaa);
  const auto* type =
      tag != nullptr && tag->getNumOperands() > 1 ? dyn_cast<MDNode>(tag->getOperand(1)) : nullptr;
  const auto* name = type != nullptr ? dyn_cast<MDString>(type->getOperand(0)) : nullptr;
  return name != nullptr ? name->getString() : "";
}

class Escapes : public CaptureTracker {
 public:
  explicit Escapes(const Objects& calls) : calls_(calls) {}
  void tooManyUses() override { has_escaped = true; }
  bool captured(const Use* use) override {
    const User& user = *use->getUser();
    return has_escaped = !calls_.contains(&user) && !is_contiguity_test(user) && !is_section_copy(user);
  }
  bool has_escaped = false;

 private:
  const Objects& calls_;
};

}  // namespace

SmallVector<const Value*, 4> objects_of(const Value* pointer) {
  constexpr unsigned any_depth = 0;
  SmallVector<const Value*, 4> objects;
  getUnderlyingObjects(pointer, objects, nullptr, any_depth);
  return objects;
}

bool is_contiguity_test(const Value& value) { return calls_any_of(value, {"_FortranAIsContiguous"}); }

bool is_section_copy(const Value& value) {
  return calls_any_of(value, {"_FortranACopyInAssign", "_FortranACopyOutAssign"});
}

Objects find_private_locals(const Function& function, const BlasCalls& calls) {
  constexpr unsigned most_uses = 2000;
  Objects instructions_of_calls, locals;
  for (const BlasCall& call : calls) instructions_of_calls.insert(call.instruction);
  for (const Instruction& instruction : instructions(function)) {
    if (!isa<AllocaInst>(instruction)) continue;
    Escapes escapes(instructions_of_calls);
    PointerMayBeCaptured(&instruction, &escapes, most_uses);
    if (!escapes.has_escaped) locals.insert(&instruction);
  }
  return locals;
}

void Pending::add(const BlasCall& call) {
  for (const Value* array : call.arrays()) {
    for (const Value* object : objects_of(array)) used_.insert(object);
  }
  for (const Value* array : call.written_arrays()) {
    for (const Value* object : objects_of(array)) written_.insert(object);
  }
  writes_any_type_ |= call.routine->operation == &op::copy || call.routine->operation == &op::swap;
  writes_floats_ |= is_single(call.routine->precision);
}

bool Pending::are_distinct(const Value* object, const Value* array) const {
  if (object == array) return false;
  const auto is_out_of_reach = [&](const Value* local, const Value* other) {
    return (private_locals_.contains(local) && isa<LoadInst, CallBase, ExtractValueInst>(other)) ||
           (isIdentifiedFunctionLocal(local) && isa<Argument>(other));
  };
  return (isIdentifiedObject(object) && isIdentifiedObject(array)) || is_out_of_reach(object, array) ||
         is_out_of_reach(array, object) || (!writes_any_type_ && is_integer_or_pointer_variable(object));
}

bool Pending::is_apart(const Value* pointer, const Objects& arrays) const {
  return all_of(objects_of(pointer), [&](const Value* object) {
    return all_of(arrays, [&](const Value* array) { return are_distinct(object, array); });
  });
}

// Types prove nothing of a store, which may begin to use an array's memory for something else.
bool Pending::is_of_other_type(const LoadInst& load) const {
  const StringRef type = access_type(load);
  if (type == "descriptor member") return true;
  if (writes_any_type_) return false;
  if (is_contained({"any pointer", "bool", "_Bool", "short", "int", "long", "long long"}, type)) return true;
  // flang's tags name no type, and `transfer` reads a real array as integers of the same width.
  if (!type.contains(" data") || !load.getType()->isIntegerTy()) return false;
  const bool is_narrower = load.getType()->isIntegerTy(32) && !writes_floats_;
  return all_of(objects_of(load.getPointerOperand()), [&](const Value* object) {
    return !written_.contains(object) && (is_narrower || isa<Argument, GlobalVariable>(object));
  });
}

const char* Pending::obstacle_in_call(const CallBase& call) const {
  if (call.isLifetimeStartOrEnd())
    return is_apart(call.getArgOperand(1), used_) ? nullptr : "an array's life ends between the calls";
  if (const auto* fill = dyn_cast<MemIntrinsic>(&call); fill != nullptr && !fill->isVolatile()) {
    const auto* copy = dyn_cast<MemTransferInst>(fill);
    if (copy != nullptr && !is_apart(copy->getSource(), written_)) return may_read;
    return is_apart(fill->getDest(), used_) ? nullptr : may_write;
  }
  const bool is_pure = call.doesNotAccessMemory() && call.doesNotThrow() && call.willReturn() &&
                       !call.isInlineAsm() && !call.isConvergent();
  if (is_pure || isa<AssumeInst, NoAliasScopeDeclInst>(call) || is_contiguity_test(call)) return nullptr;
  return "another function is called between the calls";
}

const char* Pending::obstacle(const BlasCall& call) const {
  const auto is_at_risk = [&](Arg role) {
    return (is_flag(role) || is_integer(role)) && call.argument(role)->getType()->isPointerTy() &&
           !is_apart(call.argument(role), written_);
  };
  return writes_any_type_ && any_of(call.operation().args, is_at_risk)
             ? "a copy or swap may change the size of a later call"
             : nullptr;
}

const char* Pending::obstacle(const Instruction& instruction) const {
  if (const auto* call = dyn_cast<CallBase>(&instruction)) return obstacle_in_call(*call);
  if (instruction.isAtomic() || instruction.isVolatile())
    return "an atomic or volatile access is between the calls";
  if (const auto* load = dyn_cast<LoadInst>(&instruction))
    return is_of_other_type(*load) || is_apart(load->getPointerOperand(), written_) ? nullptr : may_read;
  if (const auto* store = dyn_cast<StoreInst>(&instruction))
    return is_apart(store->getPointerOperand(), used_) ? nullptr : may_write;
  const bool is_inert = !instruction.mayReadOrWriteMemory() && !isa<AllocaInst>(instruction) &&
                        (!instruction.isTerminator() || isa<BranchInst, SwitchInst>(instruction));
  return is_inert ? nullptr : may_write;
}

}  // namespace shunt::plugin
