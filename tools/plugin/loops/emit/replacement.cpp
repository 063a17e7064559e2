#include "tools/plugin/loops/emit/replacement.hpp"

#include <llvm/Analysis/InlineCost.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/MDBuilder.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>

#include <cfloat>
#include <cmath>

#include "tools/plugin/calls/weak.hpp"
#include "tools/plugin/loops/emit/residue.hpp"
#include "tools/plugin/loops/emit/site.hpp"
#include "tools/plugin/loops/read/exits.hpp"

namespace shunt::plugin::loops {
namespace {

using llvm::BasicBlock;
using llvm::Value;
using Need = Condition::Kind;

// An array that is local to an iteration is used outside the original loop from now on.
void prolong_locals(const llvm::Loop& root) {
  const auto local_of = [](const llvm::Instruction& mark) {
    return llvm::getUnderlyingObject(mark.getOperand(1));
  };
  std::vector<llvm::Instruction*> marks;
  llvm::SmallPtrSet<const llvm::Value*, 4> inside;
  for (llvm::Instruction& each : llvm::instructions(root.getHeader()->getParent())) {
    if (!each.isLifetimeStartOrEnd()) continue;
    marks.push_back(&each);
    if (root.contains(&each)) inside.insert(local_of(each));
  }
  for (llvm::Instruction* mark : marks) {
    if (inside.contains(local_of(*mark))) mark->eraseFromParent();
  }
}

class Replacement {
 public:
  Replacement(Recognition& found, llvm::Function& original, BasicBlock* start, BasicBlock* as_written)
      : found_(found),
        nest_(found.nest),
        original_(original),
        module_(*original.getParent()),
        as_written_(as_written),
        code_(nest_.graph, start, as_written),
        builder_(code_.builder) {}

  void emit() {
    const llvm::Loop& root = *nest_.loops[0].source;
    const unsigned size_before = as_written_->getParent()->getInstructionCount();
    const llvm::DebugLoc location = root.getStartLoc();
    if (llvm::DISubprogram* scope = original_.getSubprogram())
      builder_.SetCurrentDebugLocation(location ? location.get()
                                                : llvm::DILocation::get(scope->getContext(), 0, 0, scope));

    // Small nests are the many, so they should be turned away first.
    const bool is_work_first = llvm::all_of(found_.matches(), [&](const Match* match) {
      return llvm::all_of(match->sizes,
                          [&](const auto& size) { return code_.is_harmless(nest_.graph.add(size.second)); });
    });
    if (is_work_first) require_enough_work();
    require_conditions();
    if (!is_work_first) require_enough_work();
    const std::vector<std::pair<Value*, Value*>> scalars = require_ordinary_scalars();
    require_debt_paid();

    allocate_storage();
    llvm::AllocaInst* views = emit_views(code_, found_);
    llvm::AllocaInst* run = code_.new_local(llvm::ArrayType::get(builder_.getInt8Ty(), sizeof(loop::Run)));
    run->setAlignment(llvm::Align(alignof(loop::Run)));
    begin(run, views);
    int step = 0;
    for (const Part& part : found_.division.parts) {
      if (!part.match) {
        emit_residue(code_, found_, part.statements);
        continue;
      }
      call("shunt_loop_step", builder_.getVoidTy(),
           {run, builder_.getInt32(step), scalars[step].first, scalars[step].second});
      ++step;
    }
    call("shunt_loop_end", builder_.getVoidTy(), {run});
    leave(ordinary_exit(root).second, views);
    keep_inlinable(as_written_->getParent()->getInstructionCount() - size_before);
  }

 private:
  Value* real(double value) { return llvm::ConstantFP::get(builder_.getDoubleTy(), value); }

  llvm::CallInst* call(const char* name, llvm::Type* result, llvm::ArrayRef<Value*> arguments) {
    const auto types =
        llvm::to_vector(llvm::map_range(arguments, [](Value* each) { return each->getType(); }));
    return builder_.CreateCall(weak_function(module_, name, result, types), arguments);
  }

  // Inlining gives a small nest its constant sizes, which tripled one's speed. The new code must not stop
  // that.
  void keep_inlinable(unsigned instructions) {
    const unsigned cost = instructions * llvm::InlineConstants::getInstrCost();
    if (first_call_ != nullptr)
      first_call_->addFnAttr(
          llvm::Attribute::get(module_.getContext(), "call-threshold-bonus", std::to_string(cost)));
  }

  void require_conditions() {
    for (const Condition& condition : nest_.conditions) {
      if (condition.kind == Need::same_throughout) {
        require_same_throughout(code_, nest_, condition);
        continue;
      }
      Value* value = code_.value(condition.value);
      code_.require(condition.kind == Need::not_negative ? builder_.CreateIsNotNeg(value)
                    : condition.kind == Need::holds      ? value
                                                         : builder_.CreateIsNull(value));
    }
  }

  // In doubles, where no product of sizes overflows.
  void require_enough_work() {
    double least_saved_ns = 0;
    const auto add = [&](Value*& total, Value* points, double factor) {
      Value* more = builder_.CreateFMul(points, real(factor));
      total = total != nullptr ? builder_.CreateFAdd(total, more) : more;
    };
    for (const Match* match : found_.matches()) {
      const Work work = found_.work(*match);
      Value* points = nullptr;
      for (const Polynomial& size : work.sizes) {
        Value* count = code_.integer(size);
        llvm::CallInst* is_constant =
            builder_.CreateIntrinsic(llvm::Intrinsic::is_constant, count->getType(), count);
        if (first_call_ == nullptr && !llvm::isa<llvm::Constant>(count)) first_call_ = is_constant;
        code_.require(builder_.CreateICmpSGE(
            count, builder_.CreateSelect(is_constant, builder_.getInt64(least_constant_size),
                                         builder_.getInt64(work.least_size))));
        count = builder_.CreateSIToFP(count, builder_.getDoubleTy());
        points = points != nullptr ? builder_.CreateFMul(points, count) : count;
      }
      add(saved_ns_, points, work.saved_ns_per_point);
      add(flops_, points, work.flops_per_point);
      least_saved_ns += work.least_saved_ns;
    }
    code_.require(builder_.CreateFCmpOGE(saved_ns_, real(least_saved_ns)));
    code_.test_requirements();
  }

  // A BLAS does not read its operands if alpha is 0, and an infinite one times a sum is not the sum of the
  // products.
  std::vector<std::pair<Value*, Value*>> require_ordinary_scalars() {
    std::vector<std::pair<Value*, Value*>> scalars;
    for (const Match* match : found_.matches()) {
      const auto value_of = [&](const Term& term) {
        const Type type = match->operands.begin()->second.type;
        return builder_.CreateFPExt(code_.value(sum_of(nest_.graph, {term}, type)), builder_.getDoubleTy());
      };
      Value* alpha = value_of(match->alpha.value_or(Term{}));
      // Taken out of a sum, a factor no longer keeps the products in range.
      const bool is_of_products = match->entry->steps[0].factors.size() > 1 || match->entry->level() > 1;
      const double largest =
          !is_of_products ? DBL_MAX
                          : std::ldexp(1.0, match->operands.begin()->second.type.bits == 32 ? 24 : 200);
      Value* size = builder_.CreateUnaryIntrinsic(llvm::Intrinsic::fabs, alpha);
      code_.require(builder_.CreateAnd(builder_.CreateFCmpOGE(size, real(1 / largest)),
                                       builder_.CreateFCmpOLE(size, real(largest))));
      scalars.emplace_back(alpha, match->overwrites ? real(0) : value_of(match->beta));
    }
    return scalars;
  }

  void require_debt_paid() {
    Value* debt = weak_variable(module_, "shunt_loop_debt_ns", builder_.getDoubleTy());
    code_.require(builder_.CreateIsNotNull(debt));
    code_.test_requirements();
    llvm::LoadInst* owed = builder_.CreateLoad(builder_.getDoubleTy(), debt);
    owed->setAtomic(llvm::AtomicOrdering::Monotonic);
    BasicBlock *paying = code_.new_block("shunt.paying"), *paid = code_.new_block("shunt.paid");
    // Laid out for the first call, whose loop can then start while the debt is still being fetched.
    builder_.CreateCondBr(builder_.CreateFCmpOGT(owed, saved_ns_), paying, paid,
                          llvm::MDBuilder(module_.getContext()).createBranchWeights(7, 1));
    builder_.SetInsertPoint(paying);
    builder_.CreateStore(builder_.CreateFSub(owed, saved_ns_), debt)
        ->setAtomic(llvm::AtomicOrdering::Monotonic);
    builder_.CreateBr(as_written_);
    builder_.SetInsertPoint(paid);
  }

  // For the sums that are used in some other way than being added to an array.
  void allocate_storage() {
    std::vector<const Storage*> large;
    for (const Storage& storage : nest_.storage) {
      if (storage.bytes.constant().value_or(INT64_MAX) > static_cast<int64_t>(sizeof(double))) {
        large.push_back(&storage);
      } else {
        code_.known.values[storage.address] = code_.new_local(builder_.getDoubleTy());
      }
    }
    for (const Loop& loop : nest_.loops) {
      if (!large.empty())
        code_.require(builder_.CreateICmpULT(code_.integer(loop.extent), builder_.getInt64(1 << 30)));
    }
    code_.test_requirements();
    for (const Storage* storage : large) {
      Value* bytes = code_.integer(storage->bytes);
      const llvm::FunctionCallee allocate =
          module_.getOrInsertFunction("malloc", builder_.getPtrTy(), builder_.getInt64Ty());
      heap_.push_back(code_.known.values[storage->address] = builder_.CreateCall(allocate, bytes));
    }
  }

  void release(llvm::AllocaInst* views) {
    for (Value* memory : heap_)
      builder_.CreateCall(module_.getOrInsertFunction("free", builder_.getVoidTy(), builder_.getPtrTy()),
                          memory);
    builder_.CreateLifetimeEnd(views);
  }

  void begin(Value* run, llvm::AllocaInst* views) {
    BasicBlock* declined = code_.new_block("shunt.declined");
    const auto go_on_if = [&](Value* condition) {
      BasicBlock* next = code_.new_block("shunt.begun");
      builder_.CreateCondBr(condition, next, declined);
      builder_.SetInsertPoint(next);
    };
    for (Value* memory : heap_) go_on_if(builder_.CreateIsNotNull(memory));
    go_on_if(call("shunt_loop_begin", builder_.getInt1Ty(),
                  {run, site_constant(found_, original_), views, flops_}));
    const llvm::IRBuilderBase::InsertPointGuard guard(builder_);
    builder_.SetInsertPoint(declined);
    release(views);
    builder_.CreateBr(as_written_);
  }

  void leave(BasicBlock* exit, llvm::AllocaInst* views) {
    const auto results =
        llvm::to_vector(llvm::map_range(nest_.results, [&](NodeId each) { return code_.value(each); }));
    // A cell's last value can come from another's first.
    std::vector<std::pair<Value*, Value*>> stores;
    stores.reserve(nest_.cells.size());
    for (const Cell& cell : nest_.cells)
      stores.push_back({code_.value(cell.last), code_.value(nest_.graph[cell.place].operands[0])});
    for (const auto& [value, place] : stores) builder_.CreateAlignedStore(value, place, llvm::Align(1));
    release(views);
    builder_.CreateBr(exit);
    for (const auto [phi, result] : llvm::zip(exit->phis(), results))
      phi.addIncoming(result, builder_.GetInsertBlock());
  }

  Recognition& found_;
  Nest& nest_;
  llvm::Function& original_;
  llvm::Module& module_;
  BasicBlock* as_written_;
  Code code_;
  llvm::IRBuilder<>& builder_;
  Value *saved_ns_ = nullptr, *flops_ = nullptr;
  llvm::CallInst* first_call_ = nullptr;
  std::vector<Value*> heap_;
};

}  // namespace

void emit_replacement(Recognition& found, llvm::Function& original) {
  prolong_locals(*found.nest.loops[0].source);
  BasicBlock* start = found.nest.loops[0].source->getLoopPreheader();
  BasicBlock* as_written = start->splitBasicBlock(start->getTerminator(), "shunt.as_written");
  start->getTerminator()->eraseFromParent();
  Replacement(found, original, start, as_written).emit();
}

}  // namespace shunt::plugin::loops
