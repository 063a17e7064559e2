#include "tools/plugin/loops/read/draft.hpp"

#include <llvm/ADT/SCCIterator.h>
#include <llvm/Analysis/InlineCost.h>

#include <llvm/IR/Dominators.h>
#include <llvm/IR/InstIterator.h>
#include <llvm/IR/Module.h>
#include <llvm/Transforms/Scalar/EarlyCSE.h>
#include <llvm/Transforms/Scalar/SROA.h>
#include <llvm/Transforms/Scalar/SimplifyCFG.h>
#include <llvm/Transforms/Utils/Cloning.h>
#include <llvm/Transforms/Utils/LoopSimplify.h>
#include <llvm/Transforms/Utils/LoopUtils.h>

#include "tools/plugin/loops/read/exits.hpp"
#include "tools/plugin/loops/read/intrinsics.hpp"
#include "tools/plugin/loops/read/origin.hpp"
#include "tools/plugin/loops/read/values.hpp"

namespace shunt::plugin::loops {
namespace {

using namespace llvm;

// In instructions: of a function to inline, and of all that is inlined into one draft.
constexpr unsigned largest_callee = 400, most_inlined = 20'000;

template <class AnyFunction>
auto blocks_in_loops(AnyFunction& function) {
  std::vector<decltype(&function.front())> blocks;
  for (auto cycle = scc_begin(&function); !cycle.isAtEnd(); ++cycle) {
    if (cycle.hasCycle()) append_range(blocks, *cycle);
  }
  return blocks;
}

template <class Pass>
void run(Pass pass, Function& function, FunctionAnalysisManager& analyses) {
  analyses.invalidate(function, pass.run(function, analyses));
}

}  // namespace

Survey::Summary Survey::summary_of(const Function& function) {
  // One that calls itself finds this, and so is not simple.
  if (const auto [known, is_new] = summaries_.try_emplace(&function); !is_new) return known->second;
  Summary summary{.size = function.getInstructionCount()};
  // Without optimisation, clang marks every function noinline.
  if (function.isDeclaration() || function.isInterposable() || summary.size > largest_callee ||
      (function.hasFnAttribute(Attribute::NoInline) && !function.hasOptNone()) ||
      !isInlineViable(const_cast<Function&>(function)).isSuccess())
    return summary;
  for (const BasicBlock& block : function) {
    for (const Instruction& instruction : block) {
      const auto* call = dyn_cast<CallBase>(&instruction);
      if (call == nullptr || isa<IntrinsicInst>(call) || is_mathematical(*call)) continue;
      if (should_inline(*call)) {
        summary.size += summary_of(*call->getCalledFunction()).size;
      } else if (!is_dead_end(&block) || &block == &function.getEntryBlock()) {
        return summary;
      }
    }
    summary.has_arithmetic |= has_arithmetic(block);
  }
  summary.is_simple = summary.size <= largest_callee;
  return summaries_[&function] = summary;
}

bool Survey::should_inline(const CallBase& call) {
  const Function* callee = call.getCalledFunction();
  return callee != nullptr && summary_of(*callee).is_simple &&
         callee->getFnAttribute("target-features") == call.getFunction()->getFnAttribute("target-features") &&
         (!callee->hasPersonalityFn() || !call.getFunction()->hasPersonalityFn() ||
          callee->getPersonalityFn() == call.getFunction()->getPersonalityFn());
}

bool Survey::has_arithmetic(const BasicBlock& block) {
  return any_of(block, [&](const Instruction& instruction) {
    const auto* call = dyn_cast<CallBase>(&instruction);
    if (call == nullptr)
      return is_contained({Instruction::FAdd, Instruction::FSub, Instruction::FMul}, instruction.getOpcode());
    return is_contained({Intrinsic::fmuladd, Intrinsic::fma}, call->getIntrinsicID()) ||
           (should_inline(*call) && summary_of(*call->getCalledFunction()).has_arithmetic);
  });
}

bool Survey::has_arithmetic_loop(Function& function) {
  if (function.isDeclaration() || function.hasAvailableExternallyLinkage() ||
      function.isPresplitCoroutine() ||
      any_of(function, [](const BasicBlock& block) { return block.hasAddressTaken(); }))
    return false;
  return !is_library_loop(function) && loops_with_arithmetic(function);
}

bool Survey::loops_with_arithmetic(const Function& function) {
  return any_of(blocks_in_loops(function), [&](const BasicBlock* block) { return has_arithmetic(*block); }) ||
         any_of(instructions(function), [&](const Instruction& each) { return calls_library_loop(each); });
}

bool Survey::is_library_loop(const Function& function) {
  if (const auto known = library_loops_.find(&function); known != library_loops_.end()) return known->second;

  const bool is_one = !function.isDeclaration() && is_of_library(function.getSubprogram()) &&
                      summary_of(function).is_simple && summary_of(function).has_arithmetic &&
                      loops_with_arithmetic(function);
  return library_loops_[&function] = is_one;
}

bool Survey::calls_library_loop(const Instruction& instruction) {
  const auto* call = dyn_cast<CallBase>(&instruction);
  return call != nullptr && call->getCalledFunction() != nullptr &&
         is_library_loop(*call->getCalledFunction()) && should_inline(*call);
}

Draft::Draft(Function& original, Survey& survey, FunctionAnalysisManager& analyses)
    : original_(original),
      copy_(Function::Create(original.getFunctionType(), GlobalValue::ExternalLinkage, "shunt.draft",
                             original.getParent())),
      analyses_(analyses) {
  // LLVM's own copy would give it other debugging information.
  copy_->setAttributes(original.getAttributes());
  copy_->setSubprogram(original.getSubprogram());
  if (original.hasPersonalityFn()) copy_->setPersonalityFn(original.getPersonalityFn());
  ValueToValueMapTy copies;
  for (auto [argument, copy] : zip(original.args(), copy_->args())) copies[&argument] = &copy;
  SmallVector<BasicBlock*> blocks;
  for (const BasicBlock& block : original)
    copies[&block] = blocks.emplace_back(CloneBasicBlock(&block, copies, "", copy_));
  remapInstructionsInBlocks(blocks, copies);

  inline_into_loops(survey);
  run(SROAPass(SROAOptions::ModifyCFG), *copy_, analyses);
  dissolve_records(*copy_);
  simplify();
  if (fuse_sums(*copy_, analyses)) simplify();
}

void Draft::simplify() {
  analyses_.invalidate(*copy_, PreservedAnalyses::none());
  run(EarlyCSEPass(), *copy_, analyses_);
  run(SimplifyCFGPass(), *copy_, analyses_);
  run(EarlyCSEPass(), *copy_, analyses_);
  loops_ = &analyses_.getResult<LoopAnalysis>(*copy_);
  DominatorTree& dominators = analyses_.getResult<DominatorTreeAnalysis>(*copy_);
  for (llvm::Loop* loop : *loops_) simplifyLoop(loop, &dominators, loops_, nullptr, nullptr, nullptr, false);
  for (llvm::Loop* loop : *loops_) formLCSSARecursively(*loop, dominators, loops_, nullptr);
}

Draft::~Draft() {
  analyses_.clear(*copy_, copy_->getName());
  copy_->eraseFromParent();
}

void Draft::inline_into_loops(Survey& survey) {
  SmallVector<CallBase*> calls;
  const std::vector<BasicBlock*> blocks = blocks_in_loops(*copy_);
  const SmallPtrSet<const BasicBlock*, 16> looping(blocks.begin(), blocks.end());
  for (Instruction& each : instructions(*copy_)) {
    if (isa<CallBase>(each) && (looping.contains(each.getParent()) || survey.calls_library_loop(each)))
      calls.push_back(cast<CallBase>(&each));
  }
  for (unsigned size = 0; !calls.empty() && size < most_inlined;) {
    CallBase* call = calls.pop_back_val();
    if (!survey.should_inline(*call)) continue;
    size += call->getCalledFunction()->getInstructionCount();
    InlineFunctionInfo inlined;
    if (InlineFunction(*call, inlined).isSuccess()) append_range(calls, inlined.InlinedCallSites);
  }
}

void Draft::adopt() {
  analyses_.clear(original_, original_.getName());
  for (BasicBlock& block : original_) block.dropAllReferences();
  original_.erase(original_.begin(), original_.end());
  for (auto [argument, copy] : zip(original_.args(), copy_->args())) copy.replaceAllUsesWith(&argument);
  original_.splice(original_.end(), copy_);
  if (copy_->hasPersonalityFn()) original_.setPersonalityFn(copy_->getPersonalityFn());
}

}  // namespace shunt::plugin::loops
