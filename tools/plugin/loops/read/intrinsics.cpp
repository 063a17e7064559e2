#include "tools/plugin/loops/read/intrinsics.hpp"

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/ScalarEvolutionExpressions.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/IRBuilder.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/PatternMatch.h>
#include <llvm/Transforms/Utils/Local.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

namespace shunt::plugin::loops {
namespace {

bool is_call_of(const llvm::Value* value, llvm::StringRef name) {
  const auto* call = llvm::dyn_cast<llvm::CallInst>(value);
  return call != nullptr && call->getCalledOperand()->getName() == name;
}

// Memory that is only stored to in one place, loaded from in another, and freed.
struct Temporary {
  llvm::StoreInst* store = nullptr;
  llvm::LoadInst* load = nullptr;
  llvm::Instruction* release = nullptr;

  bool find_uses(llvm::Value& memory) {
    return llvm::all_of(memory.users(), [&](llvm::User* user) {
      if (llvm::isa<llvm::GetElementPtrInst>(user)) return find_uses(*user);
      if (is_call_of(user, "free")) return !std::exchange(release, llvm::cast<llvm::Instruction>(user));
      if (auto* reader = llvm::dyn_cast<llvm::LoadInst>(user))
        return reader->isSimple() && !std::exchange(load, reader);
      auto* writer = llvm::dyn_cast<llvm::StoreInst>(user);
      return writer != nullptr && writer->isSimple() && writer->getValueOperand() != &memory &&
             !std::exchange(store, writer);
    });
  }
};

// A header that tests, and a body.
bool is_plain(const llvm::Loop* loop, const llvm::Instruction& inside) {
  return loop != nullptr && loop->getNumBlocks() == 2 && loop->isLoopSimplifyForm() &&
         loop->getExitingBlock() == loop->getHeader() && loop->getLoopLatch() == inside.getParent();
}

// The phi that starts at 0 and gets the loaded element, if its loop does nothing else.
llvm::PHINode* sum_of(const llvm::Loop& loop, llvm::LoadInst& load) {
  using namespace llvm::PatternMatch;
  for (const llvm::BasicBlock* block : loop.blocks()) {
    if (llvm::any_of(*block, [](const llvm::Instruction& each) { return each.mayHaveSideEffects(); }))
      return nullptr;
  }
  for (llvm::PHINode& phi : loop.getHeader()->phis()) {
    if (match(phi.getIncomingValueForBlock(loop.getLoopPreheader()), m_AnyZeroFP()) &&
        match(phi.getIncomingValueForBlock(loop.getLoopLatch()),
              m_c_FAdd(m_Specific(&phi), m_Specific(&load))) &&
        llvm::all_of(loop.getExitBlock()->phis(),
                     [&](const llvm::PHINode& result) { return result.getIncomingValue(0) == &phi; }))
      return &phi;
  }
  return nullptr;
}

bool fuse(llvm::Instruction& allocation, llvm::FunctionAnalysisManager& analyses) {
  Temporary array;
  if (!array.find_uses(allocation) || array.store == nullptr || array.load == nullptr ||
      array.release == nullptr)
    return false;
  llvm::Function& function = *allocation.getFunction();
  auto& loops = analyses.getResult<llvm::LoopAnalysis>(function);
  llvm::Loop *filling = loops.getLoopFor(array.store->getParent()),
             *adding = loops.getLoopFor(array.load->getParent());
  if (!is_plain(filling, *array.store) || !is_plain(adding, *array.load) ||
      filling->getExitBlock() != adding->getLoopPreheader())
    return false;
  const llvm::PHINode* old_sum = sum_of(*adding, *array.load);
  llvm::Value* term = array.store->getValueOperand();
  if (old_sum == nullptr || old_sum->getType() != term->getType()) return false;

  // Both loops go over the same distinct elements.
  auto& evolution = analyses.getResult<llvm::ScalarEvolutionAnalysis>(function);
  const auto* written =
      llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(array.store->getPointerOperand()));
  const auto* read = llvm::dyn_cast<llvm::SCEVAddRecExpr>(evolution.getSCEV(array.load->getPointerOperand()));
  const llvm::SCEV* size =
      evolution.getStoreSizeOfExpr(llvm::Type::getInt64Ty(function.getContext()), term->getType());
  const llvm::SCEV* count = evolution.getBackedgeTakenCount(filling);
  if (written == nullptr || read == nullptr || written->getLoop() != filling || read->getLoop() != adding ||
      written->operands() != read->operands() || written->getStepRecurrence(evolution) != size ||
      llvm::isa<llvm::SCEVCouldNotCompute>(count) || count != evolution.getBackedgeTakenCount(adding))
    return false;

  llvm::PHINode* sum = llvm::PHINode::Create(term->getType(), 2, "", filling->getHeader()->begin());
  llvm::IRBuilder<> builder(array.store);
  builder.setFastMathFlags(
      llvm::cast<llvm::Instruction>(old_sum->getIncomingValueForBlock(adding->getLoopLatch()))
          ->getFastMathFlags());
  sum->addIncoming(old_sum->getIncomingValueForBlock(adding->getLoopPreheader()),
                   filling->getLoopPreheader());
  sum->addIncoming(builder.CreateFAdd(sum, term), filling->getLoopLatch());
  for (llvm::PHINode& result : adding->getExitBlock()->phis()) result.setIncomingValue(0, sum);
  llvm::deleteDeadLoop(adding, &analyses.getResult<llvm::DominatorTreeAnalysis>(function), &evolution,
                       &loops);
  array.store->eraseFromParent();
  array.release->eraseFromParent();
  allocation.replaceAllUsesWith(llvm::PoisonValue::get(allocation.getType()));
  allocation.eraseFromParent();
  return true;
}

}  // namespace

void dissolve_records(llvm::Function& function) {
  using namespace llvm;
  SmallVector<WeakTrackingVH> unused;
  for (Instruction& instruction : instructions(function)) {
    if (isa<InsertValueInst>(instruction)) unused.emplace_back(&instruction);
    auto* field = dyn_cast<ExtractValueInst>(&instruction);
    if (field == nullptr || field->getType()->isAggregateType()) continue;
    Value* value = FindInsertedValue(field->getAggregateOperand(), field->getIndices());
    if (auto* record = dyn_cast<LoadInst>(field->getAggregateOperand());
        record != nullptr && record->isSimple()) {
      IRBuilder<> builder(record);
      SmallVector<Value*> path{builder.getInt32(0)};
      for (const unsigned index : field->indices()) path.push_back(builder.getInt32(index));
      LoadInst* load = builder.CreateAlignedLoad(
          field->getType(), builder.CreateInBoundsGEP(record->getType(), record->getPointerOperand(), path),
          Align(1));
      load->copyMetadata(*record, LLVMContext::MD_tbaa);
      value = load;
    }
    if (value == nullptr) continue;
    field->replaceAllUsesWith(value);
    unused.emplace_back(field);
  }
  RecursivelyDeleteTriviallyDeadInstructionsPermissive(unused);
}

bool fuse_sums(llvm::Function& function, llvm::FunctionAnalysisManager& analyses) {
  std::vector<llvm::Instruction*> allocations;
  for (llvm::Instruction& each : llvm::instructions(function)) {
    if (is_call_of(&each, "malloc")) allocations.push_back(&each);
  }
  return llvm::count_if(allocations, [&](llvm::Instruction* each) { return fuse(*each, analyses); }) > 0;
}

}  // namespace shunt::plugin::loops
