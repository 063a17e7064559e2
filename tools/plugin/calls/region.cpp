#include "tools/plugin/calls/region.hpp"

#include <llvm/ADT/SetVector.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/PromoteMemToReg.h>

#include <deque>

#include "tools/plugin/calls/weak.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

// Work is counted in the multiply-adds of level 3, of which a core does about 35 a nanosecond.
constexpr std::array<int64_t, 3> work_of_multiply_add{4, 3, 1};
// On two cores, a region of 1000 dgemms ran at 0.77 of the plain loop's speed at order 12, and 1.57 at 16.
constexpr int64_t least_call_work = 16 * 16 * 16;
// Where each call needed the one before, it ran at 0.78 at order 16, 0.93 at 32 and 0.97 at 64.
constexpr int64_t least_chained_call_work = 48 * 48 * 48;
// A region that opens just before its end loses about 0.4 us, which is 3% of this.
constexpr int64_t least_region_work = 450'000;

// Whether a call takes an input from the same object that it writes to.
bool may_be_chain(const BlasCalls& calls) {
  return any_of(calls, [](const BlasCall& call) {
    const Value* written = getUnderlyingObject(call.written_arrays().back());
    return count_if(call.arrays(),
                    [&](const Value* array) { return getUnderlyingObject(array) == written; }) > 1;
  });
}

Value* size_of(IRBuilder<>& builder, const BlasCall& call, Arg role) {
  Value* size = call.argument(role);
  if (size->getType()->isPointerTy()) size = builder.CreateAlignedLoad(builder.getInt32Ty(), size, Align(1));
  return builder.CreateSExtOrTrunc(size, builder.getInt64Ty());
}

// A routine of level L has L loops. Where it has fewer sizes, the least stands for the others.
Value* work_of(IRBuilder<>& builder, const BlasCall& call) {
  const auto level = static_cast<size_t>(call.operation().level);
  SmallVector<Value*, 3> sizes;
  for (const Arg role : {Arg::k, Arg::n, Arg::m}) {
    if (call.operation().args.has(role) && sizes.size() <= level)
      sizes.push_back(size_of(builder, call, role));
  }
  if (sizes.size() <= level)
    sizes.push_back(builder.CreateBinaryIntrinsic(Intrinsic::smin, sizes.front(), sizes.back()));
  Value* work = builder.getInt64(work_of_multiply_add.at(level));
  for (Value* size : sizes) work = builder.CreateMul(work, size);
  return work;
}

// Its variables are reset at each end, and so are ready whenever the region is entered.
class Emitter {
 public:
  explicit Emitter(const Region& region)
      : function_(*region.calls.front().instruction->getFunction()),
        module_(*function_.getParent()),
        builder_(&*function_.getEntryBlock().begin()),
        is_open_(builder_.CreateAlloca(builder_.getInt1Ty())),
        may_open_(builder_.CreateAlloca(builder_.getInt1Ty())),
        work_(builder_.CreateAlloca(builder_.getInt64Ty())),
        was_long_(writable(builder_.getInt8(0), "shunt.was_long")) {
    reset(true);
    SmallSetVector<Constant*, 4> routines;
    for (const BlasCall& call : region.calls)
      routines.insert(cast<Constant>(call.instruction->getCalledOperand()));
    routine_count_ = routines.size();
    auto* type = ArrayType::get(builder_.getPtrTy(), routine_count_);
    // Only so does the loader fill in the routines' own addresses in a program that is not relocatable.
    routines_ = writable(ConstantArray::get(type, routines.getArrayRef()), "shunt.routines");
  }

  void open_before(const BlasCall& call, int64_t least_work) {
    builder_.SetInsertPoint(call.instruction);
    Value* work = work_of(builder_, call);
    enter_if(builder_, builder_.CreateICmpSGE(work, builder_.getInt64(least_work)));
    work = builder_.CreateAdd(load(work_), work);
    builder_.CreateStore(work, work_);
    enter_if(builder_, load(may_open_));
    Function* begin = weak_function(module_, "shunt_region_begin", builder_.getInt1Ty(),
                                    {builder_.getPtrTy(), builder_.getInt32Ty()});
    enter_if(builder_, builder_.CreateAnd(builder_.CreateOr(is_long(work), was_long()),
                                          builder_.CreateIsNotNull(begin)));
    builder_.CreateStore(builder_.getFalse(), may_open_);
    builder_.CreateStore(builder_.CreateCall(begin, {routines_, builder_.getInt32(routine_count_)}),
                         is_open_);
  }

  void close_before(Instruction* instruction, bool may_open_again) {
    builder_.SetInsertPoint(instruction);
    Value *was_open = load(is_open_), *work = load(work_);
    reset(may_open_again);
    enter_if(builder_, was_open);
    builder_.CreateCall(weak_function(module_, "shunt_defer_end", builder_.getInt32Ty(), {}));
    // Threads share it, so it is written only when it changes.
    Value* is_long_now = is_long(work);
    enter_if(builder_, builder_.CreateICmpNE(is_long_now, was_long()));
    builder_.CreateStore(builder_.CreateZExt(is_long_now, builder_.getInt8Ty()), was_long_)
        ->setAtomic(AtomicOrdering::Monotonic);
  }

  std::array<AllocaInst*, 3> variables() const { return {is_open_, may_open_, work_}; }

 private:
  GlobalVariable* writable(Constant* value, const char* name) {
    return new GlobalVariable(module_, value->getType(), false, GlobalValue::PrivateLinkage, value, name);
  }

  Value* load(AllocaInst* variable) { return builder_.CreateLoad(variable->getAllocatedType(), variable); }

  Value* is_long(Value* work) { return builder_.CreateICmpSGE(work, builder_.getInt64(least_region_work)); }

  Value* was_long() {
    LoadInst* flag = builder_.CreateLoad(builder_.getInt8Ty(), was_long_);
    flag->setAtomic(AtomicOrdering::Monotonic);
    return builder_.CreateIsNotNull(flag);
  }

  void reset(bool may_open) {
    builder_.CreateStore(builder_.getFalse(), is_open_);
    builder_.CreateStore(builder_.getInt1(may_open), may_open_);
    builder_.CreateStore(builder_.getInt64(0), work_);
  }

  Function& function_;
  Module& module_;
  IRBuilder<> builder_;
  AllocaInst *is_open_, *may_open_, *work_;
  GlobalVariable *was_long_, *routines_;
  unsigned routine_count_;
};

}  // namespace

void emit_regions(const std::vector<Region>& regions) {
  if (regions.empty()) return;
  std::deque<Emitter> emitters(regions.begin(), regions.end());
  // One region's end may be the next one's first call, and has to come before that opens.
  for (auto [region, emitter] : zip(regions, emitters)) {
    for (Instruction* end : region.ends) emitter.close_before(end, true);
    for (Instruction* stop : region.stops) emitter.close_before(stop, false);
  }
  std::vector<AllocaInst*> variables;
  for (auto [region, emitter] : zip(regions, emitters)) {
    const int64_t least_work = may_be_chain(region.calls) ? least_chained_call_work : least_call_work;
    for (const BlasCall& call : ArrayRef(region.calls).drop_back(region.is_loop ? 0 : 1))
      emitter.open_before(call, least_work);
    append_range(variables, emitter.variables());
  }
  DominatorTree dominators(*variables.front()->getFunction());
  PromoteMemToReg(variables, dominators);
}

}  // namespace shunt::plugin
