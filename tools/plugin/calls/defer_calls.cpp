// Finds the loops and sequences of BLAS calls that can be a deferred region, and could gain from one.
#include <llvm/ADT/SetOperations.h>
#include <llvm/ADT/SetVector.h>
#include <llvm/ADT/StringExtras.h>
#include <llvm/Analysis/LoopInfo.h>
#include <llvm/IR/Dominators.h>
#include <llvm/IR/Instructions.h>
#include <llvm/IR/Module.h>

#include <set>

#include "backends/defer/footprint.hpp"
#include "tools/plugin/calls/pending.hpp"
#include "tools/plugin/calls/region.hpp"
#include "tools/plugin/pass/passes.hpp"

namespace shunt::plugin {
namespace {

using namespace llvm;

// Whether `value` changes from one of the loop's own iterations to the next, and not only in inner loops.
// Unoptimised code keeps its counters in memory, and flang its descriptors: `stored` has what the loop
// writes.
bool moves_with(const Loop& loop, const Objects& stored, const Value* value, Objects& seen) {
  const auto* instruction = dyn_cast<Instruction>(value);
  if (instruction == nullptr || !loop.contains(instruction) || !seen.insert(value).second) return false;
  if (isa<PHINode>(instruction) && instruction->getParent() == loop.getHeader()) return true;
  const auto* load = dyn_cast<LoadInst>(instruction);
  const auto is_stored = [&](const Value* object) { return stored.contains(object); };
  if (load != nullptr && any_of(objects_of(load->getPointerOperand()), is_stored)) return true;
  return any_of(instruction->operands(),
                [&](const Value* operand) { return moves_with(loop, stored, operand, seen); });
}

bool writes_other_arrays_each_turn(const Loop& loop, const BlasCalls& calls) {
  Objects stored;
  for (const BasicBlock* block : loop.blocks()) {
    for (const Instruction& instruction : *block) {
      if (const auto* store = dyn_cast<StoreInst>(&instruction))
        set_union(stored, objects_of(store->getPointerOperand()));
    }
  }
  return all_of(calls, [&](const BlasCall& call) {
    Objects seen;
    return any_of(*call.instruction->getParent(), is_section_copy) ||
           moves_with(loop, stored, call.written_arrays().back(), seen);
  });
}

bool follows(const BlasCall& later, const BlasCall& earlier) {
  const auto touches = [](const BlasCall& user, const BlasCall& writer) {
    return any_of(writer.written_arrays(), [&](Value* array) { return is_contained(user.arrays(), array); });
  };
  return touches(later, earlier) || touches(earlier, later);
}

// The instruction that always runs next, and is reached in no other way. Null if there is none.
Instruction* next_in_line(Instruction& instruction) {
  if (!instruction.isTerminator()) return instruction.getNextNode();
  const auto* invoke = dyn_cast<InvokeInst>(&instruction);
  BasicBlock* next =
      invoke != nullptr ? invoke->getNormalDest() : instruction.getParent()->getSingleSuccessor();
  return next != nullptr && next->getSinglePredecessor() != nullptr ? &next->front() : nullptr;
}

Instruction* start_of(BasicBlock* block) { return &*block->getFirstInsertionPt(); }

// The first call's place in the innermost function that holds the last call too, and not that in a wrapper.
DebugLoc start_of_sequence(const BlasCalls& calls) {
  for (DILocation* first = calls.front().instruction->getDebugLoc(); first != nullptr;
       first = first->getInlinedAt()) {
    for (DILocation* last = calls.back().instruction->getDebugLoc(); last != nullptr;
         last = last->getInlinedAt()) {
      if (first->getInlinedAt() == last->getInlinedAt()) return first;
    }
  }
  return {};
}

class Finder {
 public:
  Finder(Function& function, const BlasCalls& calls, Findings& findings)
      : dominators_(function),
        loops_(dominators_),
        private_locals_(find_private_locals(function, calls)),
        findings_(findings) {
    for (const BlasCall& call : calls) {
      if (can_wait(call.operation()) && call.instruction->use_empty() &&
          dominators_.isReachableFromEntry(call.instruction->getParent()))
        free_calls_.insert({call.instruction, call});
    }
  }

  std::vector<Region> find() && {
    for (const Loop* loop : loops_) look_at(*loop);
    for (const auto& entry : to_vector(free_calls_)) {
      if (free_calls_.contains(entry.first)) look_at_sequence(*entry.second.instruction);
    }
    return std::move(regions_);
  }

 private:
  void look_at(const Loop& loop) {
    Region region{.calls = {}, .is_loop = true};
    for (const auto& [instruction, call] : free_calls_) {
      if (loop.contains(instruction)) region.calls.push_back(call);
    }
    if (region.calls.empty()) return;
    const char* reason = obstacle_in(loop, region);
    if (reason == nullptr) {
      SmallVector<BasicBlock*> exits;
      loop.getUniqueExitBlocks(exits);
      for (BasicBlock* exit : exits) region.ends.push_back(start_of(exit));
      return accept(std::move(region), loop.getStartLoc());
    }
    const auto is_own = [&](const BlasCall& call) {
      return loops_.getLoopFor(call.instruction->getParent()) == &loop;
    };
    if (any_of(region.calls, is_own)) tell(Finding::Kind::near_miss, region, loop.getStartLoc(), reason);
    for (const Loop* inner : loop) look_at(*inner);
  }

  // Fills in the region's stops. Where flang copies an array section, the rest of the loop runs at once.
  const char* obstacle_in(const Loop& loop, Region& region) const {
    if (loop.hasNoExitBlocks()) return "the loop has no end";
    Pending pending(private_locals_);
    for (const BlasCall& call : region.calls) pending.add(call);
    for (BasicBlock* block : loop.blocks()) {
      if (any_of(*block, is_section_copy)) {
        if (all_of(region.calls, [&](const BlasCall& call) {
              return dominators_.dominates(block, call.instruction->getParent());
            }))
          return "an array section is copied for the call";
        region.stops.push_back(start_of(block));
        continue;
      }
      for (const Instruction& instruction : *block) {
        const auto call = free_calls_.find(&instruction);
        if (const char* reason =
                call != free_calls_.end() ? pending.obstacle(call->second) : pending.obstacle(instruction))
          return reason;
      }
    }
    if (writes_other_arrays_each_turn(loop, region.calls)) return nullptr;
    return "every turn writes the same array, so the calls would wait for each other";
  }

  void look_at_sequence(Instruction& first) {
    Region region{.calls = {}, .is_loop = false};
    Pending pending(private_locals_);
    for (Instruction* each = &first; each != nullptr; each = next_in_line(*each)) {
      const auto* call = free_calls_.find(each);
      if (call != free_calls_.end()) {
        if (pending.obstacle(call->second) != nullptr) break;
        region.calls.push_back(call->second);
        pending.add(call->second);
      } else if (pending.obstacle(*each) != nullptr) {
        break;
      }
    }
    const bool is_chain =
        std::ranges::adjacent_find(region.calls, std::not_fn(follows)) == region.calls.end();
    if (is_chain) return take(region.calls);
    SmallSetVector<Instruction*, 4> ends;
    for (const BlasCall& call : region.calls) {
      if (auto* invoke = dyn_cast<InvokeInst>(call.instruction))
        ends.insert(start_of(invoke->getUnwindDest()));
    }
    auto* last = dyn_cast<InvokeInst>(region.calls.back().instruction);
    ends.insert(last != nullptr ? start_of(last->getNormalDest())
                                : region.calls.back().instruction->getNextNode());
    region.ends.assign(ends.begin(), ends.end());
    const DebugLoc location = start_of_sequence(region.calls);
    accept(std::move(region), location);
  }

  void take(const BlasCalls& calls) {
    for (const BlasCall& call : calls) free_calls_.erase(call.instruction);
  }

  void accept(Region region, const DebugLoc& location) {
    take(region.calls);
    const Function& function = *region.calls.front().instruction->getFunction();
    std::vector<DebugLoc> places{location};
    for (const BlasCall& call : region.calls) places.push_back(call.instruction->getDebugLoc());
    for (const DebugLoc& place : places) {
      if (is_opted_out(place, function)) return tell(Finding::Kind::region, region, place, "");
    }
    tell(Finding::Kind::region, region, location, "");
    regions_.push_back(std::move(region));
  }

  void tell(Finding::Kind kind, const Region& region, const DebugLoc& location, const char* reason) {
    std::set<StringRef> names;
    for (const BlasCall& call : region.calls) names.insert(call.routine->name);
    findings_.push_back({.kind = kind,
                         .place = place_of(location, *region.calls.front().instruction->getFunction()),
                         .name = "region",
                         .formula = (region.is_loop ? "a loop of " : "a sequence of ") + join(names, ", "),
                         .reason = reason});
  }

  DominatorTree dominators_;
  LoopInfo loops_;
  Objects private_locals_;
  Findings& findings_;
  MapVector<const Instruction*, BlasCall> free_calls_;  // those that can be queued, and are in no region yet
  std::vector<Region> regions_;
};

}  // namespace

bool defer_calls(Module& module, ModuleAnalysisManager& /*analyses*/, Findings& findings) {
  // An end of the plugin's would cut the programmer's own regions short.
  if (module.getFunction("shunt_defer_begin") != nullptr ||
      module.getFunction("shunt_defer_begin_") != nullptr)
    return false;
  bool has_changed = false;
  for (const auto& [function, calls] : find_blas_calls(module)) {
    if (function->callsFunctionThatReturnsTwice()) continue;
    const std::vector<Region> regions = Finder(*function, calls, findings).find();
    emit_regions(regions);
    has_changed = has_changed || !regions.empty();
  }
  return has_changed;
}

}  // namespace shunt::plugin
