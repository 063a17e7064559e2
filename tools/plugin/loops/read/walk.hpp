// Reads a nest by running through it once, with symbols for values.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

// The sides that are taken at branches which go one way throughout the nest, such as `if (beta == 0)`.
class Choices {
 public:
  bool take() { return taken_++ < sides_.size() ? sides_[taken_ - 1] : sides_.emplace_back(true); }

  // Goes on to the next reading of the nest. False after the last.
  bool advance() {
    sides_.resize(std::exchange(taken_, 0));
    while (!sides_.empty() && !sides_.back()) sides_.pop_back();
    if (!sides_.empty()) sides_.back() = false;
    return !sides_.empty();
  }

 private:
  std::vector<bool> sides_;
  size_t taken_ = 0;
};

// The loops must be in LLVM's simplified and closed forms.
void read_nest(Nest& nest, const llvm::Loop& root, const llvm::TargetLibraryInfo& library, Choices& choices);

}  // namespace shunt::plugin::loops
