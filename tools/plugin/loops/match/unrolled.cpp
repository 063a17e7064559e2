#include "tools/plugin/loops/match/unrolled.hpp"

#include <algorithm>

namespace shunt::plugin::loops {
namespace {

constexpr int64_t most_copies = 16;

// The operands of copy number `copy`, if `first` is the first of `copies` along `index`. With `joins`, those
// of them all.
std::optional<std::map<char, View>> operands_of_copy(const Match& first, char index, int64_t copies,
                                                     int64_t copy, bool joins) {
  const Formula& formula = first.entry->steps[0];
  std::vector<Formula::Operand> all = formula.factors;
  all.push_back(formula.target);
  std::map<char, View> operands;
  for (const Formula::Operand& operand : all) {
    View view = first.operands.at(operand.name);
    if (const size_t d = operand.indices.find(index); d != std::string::npos) {
      const std::optional<Polynomial> stride = view.dimensions[d].stride.divided_by(copies);
      if (!stride) return std::nullopt;
      view.base = view.base + *stride * copy;
      if (joins) view.dimensions[d] = {*stride, view.dimensions[d].extent * copies};
    }
    operands[operand.name] = view;
  }
  return operands;
}

// The positions of the copies after `first`. Empty unless all are there.
std::vector<size_t> copies_of(const std::vector<Match>& matches, const Match& first, char index,
                              int64_t copies) {
  const bool shares_output = first.entry->steps[0].target.indices.find(index) == std::string::npos;
  std::vector<size_t> found;
  for (int64_t copy = 1; copy < copies; ++copy) {
    const auto operands = operands_of_copy(first, index, copies, copy, false);
    const auto match = std::ranges::find_if(matches, [&](const Match& other) {
      return &other != &first && other.entry == first.entry && other.operands == operands &&
             other.alpha == first.alpha &&
             (shares_output ? !other.has_scaling
                            : other.beta == first.beta && other.overwrites == first.overwrites);
    });
    if (match == matches.end()) return {};
    found.push_back(match - matches.begin());
  }
  return found;
}

// One formula over a box, on inputs that no copy could change for another.
bool is_simple(const Match& match, const Layout& layout) {
  const Operator& entry = *match.entry;
  return entry.steps.size() == 1 && !entry.steps[0].triangle && !match.starts &&
         std::ranges::none_of(match.arrays, [&](const auto& operand) {
           return operand.first != entry.operands[0] && layout.arrays()[operand.second].is_written;
         });
}

}  // namespace

bool join_copies(std::vector<Match>& matches, const Layout& layout,
                 const std::function<bool(StatementSet, StatementSet)>& can_join) {
  for (Match& first : matches) {
    for (const char index : is_simple(first, layout) ? first.entry->steps[0].indices : "") {
      for (int64_t copies = std::min(most_copies, std::ssize(matches)); copies > 1; --copies) {
        std::vector<size_t> others = copies_of(matches, first, index, copies);
        StatementSet joined = 0;
        for (const size_t other : others) joined |= matches[other].statements;
        const auto is_fit = [&](size_t other) { return is_simple(matches[other], layout); };
        if (others.empty() || !std::ranges::all_of(others, is_fit) || !can_join(first.statements, joined))
          continue;
        first.operands = *operands_of_copy(first, index, copies, 0, true);
        first.sizes[index] = first.sizes[index] * copies;
        first.statements |= joined;
        std::erase_if(matches, [&](const Match& match) { return (match.statements & ~joined) == 0; });
        return true;
      }
    }
  }
  return false;
}

}  // namespace shunt::plugin::loops
