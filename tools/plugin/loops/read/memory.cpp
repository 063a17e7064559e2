#include "tools/plugin/loops/read/memory.hpp"

#include <llvm/Analysis/AliasAnalysis.h>
#include <llvm/Analysis/TypeBasedAliasAnalysis.h>
#include <llvm/Analysis/ValueTracking.h>
#include <llvm/IR/IntrinsicInst.h>
#include <llvm/IR/Module.h>

namespace shunt::plugin::loops {
namespace {

const llvm::Type* type_moved_by(const llvm::Instruction& access) {
  return llvm::isa<llvm::StoreInst>(access) ? access.getOperand(0)->getType() : access.getType();
}

Cells::Place place_reached_by(const llvm::Instruction& access) {
  llvm::APInt offset(64, 0);
  const llvm::Value* base = llvm::getLoadStorePointerOperand(&access)->stripAndAccumulateConstantOffsets(
      access.getModule()->getDataLayout(), offset, true);
  return {base, offset.getSExtValue(), type_moved_by(access)};
}

bool are_in_distinct_objects(const llvm::Instruction& a, const llvm::Instruction& b) {
  const llvm::Value* first = llvm::getUnderlyingObject(llvm::getLoadStorePointerOperand(&a));
  const llvm::Value* second = llvm::getUnderlyingObject(llvm::getLoadStorePointerOperand(&b));
  return first != second && llvm::isIdentifiedObject(first) && llvm::isIdentifiedObject(second);
}

}  // namespace

Cells::Cells(const llvm::Loop& root) {
  for (const llvm::BasicBlock* block : root.blocks()) {
    for (const llvm::Instruction& access : *block) {
      moves_bytes_ |= llvm::isa<llvm::MemIntrinsic>(access);
      if (!llvm::isa<llvm::LoadInst, llvm::StoreInst>(access)) continue;
      accesses_.push_back(&access);
      if (!llvm::isa<llvm::StoreInst>(access) || !type_moved_by(access)->isIntOrPtrTy()) continue;
      const Place place = place_reached_by(access);
      if (root.isLoopInvariant(place.base) && !llvm::is_contained(places_, place)) places_.push_back(place);
    }
  }
}

std::optional<size_t> Cells::reached_by(const llvm::Instruction& access) const {
  const auto found = llvm::find(places_, place_reached_by(access));
  return found != places_.end() ? std::optional<size_t>(found - places_.begin()) : std::nullopt;
}

bool Cells::is_changed_in(size_t cell, const llvm::Loop& loop) const {
  return llvm::any_of(accesses_, [&](const llvm::Instruction* access) {
    return llvm::isa<llvm::StoreInst>(access) && loop.contains(access) && reached_by(*access) == cell;
  });
}

const llvm::Type* Cells::real_type() const {
  for (const llvm::Instruction* access : accesses_) {
    if (llvm::isa<llvm::StoreInst>(access) && type_moved_by(*access)->isFloatingPointTy())
      return type_moved_by(*access);
  }
  return nullptr;
}

bool Cells::are_apart(const llvm::TargetLibraryInfo& library) const {
  if (moves_bytes_) return false;
  // Other analyses speak of one iteration only.
  llvm::TypeBasedAAResult by_type;
  llvm::AAResults aliases(library);
  aliases.addAAResult(by_type);
  for (const llvm::Instruction* store : accesses_) {
    if (!llvm::isa<llvm::StoreInst>(store)) continue;
    const std::optional<size_t> cell = reached_by(*store);
    for (const llvm::Instruction* other : accesses_) {
      if (cell ? reached_by(*other) == cell : type_moved_by(*other)->isFloatingPointTy()) continue;
      if (!are_in_distinct_objects(*store, *other) &&
          !aliases.isNoAlias(llvm::MemoryLocation::get(store), llvm::MemoryLocation::get(other)))
        return false;
    }
  }
  return true;
}

}  // namespace shunt::plugin::loops
