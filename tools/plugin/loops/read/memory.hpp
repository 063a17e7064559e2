// The integers and pointers that a nest keeps in memory.
#pragma once

#include <llvm/Analysis/LoopInfo.h>
#include <llvm/Analysis/TargetLibraryInfo.h>
#include <llvm/IR/Instructions.h>

namespace shunt::plugin::loops {

// Those that it changes, each at an address that is known before the nest.
class Cells {
 public:
  struct Place {
    const llvm::Value* base;
    int64_t offset;
    const llvm::Type* type;
    bool operator==(const Place&) const = default;
  };

  explicit Cells(const llvm::Loop& root);

  const std::vector<Place>& places() const { return places_; }

  // The number of the one that a load or store reaches.
  std::optional<size_t> reached_by(const llvm::Instruction& access) const;
  bool is_changed_in(size_t cell, const llvm::Loop& loop) const;

  // That of the first real that the nest stores, if any.
  const llvm::Type* real_type() const;

  // Whether types and objects show that no store reaches an integer or pointer, other than to its own cell,
  // and that no cell lies under a real.
  bool are_apart(const llvm::TargetLibraryInfo& library) const;

 private:
  std::vector<Place> places_;
  std::vector<const llvm::Instruction*> accesses_;
  bool moves_bytes_ = false;
};

}  // namespace shunt::plugin::loops
