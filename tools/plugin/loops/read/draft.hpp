// A copy of a function in which loops can be read: the small functions that they call are inlined, and
// variables are in registers. The function itself changes only if a nest is replaced.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/PassManager.h>

namespace shunt::plugin::loops {

// What is known of a module's functions before any is copied.
class Survey {
 public:
  // Whether it adds or multiplies reals, by itself or in a function that would be inlined.
  bool has_arithmetic(const llvm::BasicBlock& block);
  bool has_arithmetic_loop(llvm::Function& function);
  bool should_inline(const llvm::CallBase& call);

  // Such as to dot_product or std::inner_product.
  bool calls_library_loop(const llvm::Instruction& instruction);

 private:
  struct Summary {
    unsigned size = 0;  // with what it would inline
    bool is_simple = false, has_arithmetic = false;
  };
  Summary summary_of(const llvm::Function& function);
  bool loops_with_arithmetic(const llvm::Function& function);
  bool is_library_loop(const llvm::Function& function);

  llvm::DenseMap<const llvm::Function*, Summary> summaries_;
  llvm::DenseMap<const llvm::Function*, bool> library_loops_;
};

class Draft {
 public:
  Draft(llvm::Function& original, Survey& survey, llvm::FunctionAnalysisManager& analyses);
  ~Draft();
  Draft(const Draft&) = delete;

  llvm::Function& original() const { return original_; }
  const llvm::LoopInfo& loops() const { return *loops_; }

  // Gives the original this body.
  void adopt();

 private:
  void inline_into_loops(Survey& survey);
  void simplify();

  llvm::Function& original_;
  llvm::Function* copy_;
  llvm::FunctionAnalysisManager& analyses_;
  llvm::LoopInfo* loops_ = nullptr;
};

}  // namespace shunt::plugin::loops
