// Takes one reading of a nest through all the analyses.
#pragma once

#include <set>

#include "tools/plugin/loops/match/footprint.hpp"
#include "tools/plugin/loops/match/gain.hpp"
#include "tools/plugin/loops/read/walk.hpp"

namespace shunt::plugin::loops {

// It cannot move, since its members refer to each other.
struct Recognition {
  // Throws a NearMiss unless the nest's deepest work is an operator. Inner loops in which none can be are
  // added to `hopeless`: seen alone, they might only seem to have a guard that fails.
  Recognition(const llvm::Loop& root, const llvm::TargetLibraryInfo& library, Choices& choices,
              std::set<const llvm::Loop*>& hopeless);
  Recognition(const Recognition&) = delete;

  std::vector<const Match*> matches() const;
  Work work(const Match& match) const { return work_of(nest, *layout, division, match); }
  bool can_gain() const;

  // Rows that were allocated one by one may lie anywhere, and only level 3 repays copying them.
  bool needs_even_rows() const;

  Nest nest;
  std::optional<Layout> layout;
  Division division;
  std::vector<Footprint> footprints;
};

}  // namespace shunt::plugin::loops
