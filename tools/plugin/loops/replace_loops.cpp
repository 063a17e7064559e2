// Looks for operators in every nest, from the outermost loop inwards, and replaces those that it finds.
#include <list>

#include "tools/plugin/loops/emit/replacement.hpp"
#include "tools/plugin/loops/emit/site.hpp"
#include "tools/plugin/loops/match/words.hpp"
#include "tools/plugin/loops/model/near_miss.hpp"
#include "tools/plugin/loops/read/draft.hpp"
#include "tools/plugin/loops/read/origin.hpp"
#include "tools/plugin/pass/passes.hpp"

namespace shunt::plugin::loops {
namespace {

// Of one nest, by the sides of its unchanging branches.
constexpr int most_readings = 8, most_replacements = 4;

int height_of(const llvm::Loop& loop) {
  int inside = 0;
  for (const llvm::Loop* inner : loop) inside = std::max(inside, height_of(*inner));
  return inside + 1;
}

bool reads_reals(const llvm::Loop& loop) {
  return llvm::any_of(loop.blocks(), [](const llvm::BasicBlock* block) {
    return llvm::any_of(*block, [](const llvm::Instruction& each) {
      return llvm::isa<llvm::LoadInst>(each) && each.getType()->isFloatingPointTy();
    });
  });
}

std::string own_fault(const std::exception& error) {
  return fmt::format("Shunt failed on it: {}", error.what());
}

class Search {
 public:
  Search(Draft& draft, Survey& survey, const llvm::TargetLibraryInfo& library, Findings& findings)
      : draft_(draft), survey_(survey), library_(library), findings_(findings) {}

  // True if the draft has changed.
  bool run() {
    for (const llvm::Loop* loop : llvm::reverse(draft_.loops())) visit(*loop);
    if (replacements_.empty()) return false;
    // These would have been replaced in their own functions, had the draft been dropped.
    looks_at_inlined_ = true;
    for (const llvm::Loop* loop : inlined_) visit(*loop);
    for (Recognition& found : replacements_) {
      try {
        emit_replacement(found, draft_.original());
      } catch (const std::logic_error& error) {
        tell_of_miss(*found.nest.loops[0].source, own_fault(error));
        return false;
      }
    }
    return true;
  }

 private:
  bool is_wanted(const Recognition& found) const {
    const auto is_allowed = [&](const llvm::DebugLoc& location) {
      return !is_opted_out(location, draft_.original());
    };
    return found.can_gain() &&
           llvm::all_of(found.nest.loops,
                        [&](const Loop& loop) { return is_allowed(loop.source->getStartLoc()); }) &&
           llvm::all_of(found.nest.statements,
                        [&](const Statement& each) { return is_allowed(each.source->getDebugLoc()); });
  }

  void tell(const Recognition& found) {
    for (const Match* match : found.matches()) {
      findings_.push_back(
          {Finding::Kind::operation, place_of(found.nest, *match, draft_.original()), match->entry->name,
           formula_of(*match), domain_of(*match), layout_of(found.nest.graph, *match),
           found.can_gain() ? "" : "its loop does other work too, and dividing it would gain nothing"});
    }
  }

  void tell_of_miss(const llvm::Loop& loop, const std::string& fault) {
    findings_.push_back({.kind = Finding::Kind::near_miss,
                         .place = plugin::place_of(beside(loop, loop.getStartLoc()), draft_.original()),
                         .reason = fault});
  }

  // Whether any reading holds an operator. If not, `fault` is the first one's.
  bool recognise(const llvm::Loop& root, std::string& fault) {
    bool is_recognised = false;
    int readings = 0, replacements = 0;
    Choices choices;
    do {
      try {
        const Recognition& found = replacements_.emplace_back(root, library_, choices, hopeless_);
        is_recognised = true;
        tell(found);
        if (!is_wanted(found) || ++replacements > most_replacements) replacements_.pop_back();
      } catch (const Batch&) {  // NOLINT(bugprone-empty-catch): the inner loops tell all
      } catch (const NearMiss& miss) {
        if (fault.empty()) fault = miss.what();
      } catch (const std::logic_error& error) {
        fault = own_fault(error);
      }
    } while (choices.advance() && ++readings < most_readings);
    return is_recognised;
  }

  // In the original nest, for when the guard fails. They are no findings of their own.
  void add_second_chances(const llvm::Loop& root) {
    const size_t told = findings_.size();
    for (const llvm::Loop* inner : root) visit(*inner);
    findings_.erase(findings_.begin() + static_cast<ptrdiff_t>(told), findings_.end());
  }

  // True if it tells of a near miss. The innermost has the plainest reason.
  bool visit(const llvm::Loop& loop) {
    if (!looks_at_inlined_ && is_inlined(loop)) return inlined_.push_back(&loop), false;
    if (hopeless_.contains(&loop) || llvm::none_of(loop.blocks(), [&](const llvm::BasicBlock* block) {
          return survey_.has_arithmetic(*block);
        }))
      return false;
    std::string fault;
    const size_t before = replacements_.size();
    if (height_of(loop) <= deepest_nest && recognise(loop, fault)) {
      if (replacements_.size() > before && replacements_.back().needs_even_rows()) add_second_chances(loop);
      return false;
    }
    bool has_told = false;
    for (const llvm::Loop* inner : loop) has_told |= visit(*inner);
    if (has_told || fault.empty() || !reads_reals(loop)) return has_told;
    tell_of_miss(loop, fault);
    return true;
  }

  Draft& draft_;
  Survey& survey_;
  const llvm::TargetLibraryInfo& library_;
  Findings& findings_;
  std::set<const llvm::Loop*> hopeless_;
  std::vector<const llvm::Loop*> inlined_;
  bool looks_at_inlined_ = false;
  std::list<Recognition> replacements_;
};

}  // namespace
}  // namespace shunt::plugin::loops

bool shunt::plugin::replace_loops(llvm::Module& module, llvm::ModuleAnalysisManager& analyses,
                                  Findings& findings) {
  using namespace loops;
  auto& of_functions = analyses.getResult<llvm::FunctionAnalysisManagerModuleProxy>(module).getManager();
  Survey survey;
  std::vector<llvm::Function*> functions;
  for (llvm::Function& function : module) {
    if (survey.has_arithmetic_loop(function)) functions.push_back(&function);
  }
  // None is adopted before all are read, so that what is inlined is as it was written.
  std::list<Draft> changed;
  for (llvm::Function* function : functions) {
    Draft& draft = changed.emplace_back(*function, survey, of_functions);
    const llvm::TargetLibraryInfo& library = of_functions.getResult<llvm::TargetLibraryAnalysis>(*function);
    if (!Search(draft, survey, library, findings).run()) changed.pop_back();
  }
  for (Draft& draft : changed) draft.adopt();
  return !changed.empty();
}
