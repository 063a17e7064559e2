#include "tools/plugin/loops/match/gain.hpp"

#include <llvm/IR/Operator.h>

namespace shunt::plugin::loops {
namespace {

// For each multiplication, by level, against clang's -O3 -march=native on a Zen 5. A compiler vectorises a
// loop that steps along its arrays, and then a call gains by blocking, or by threads alone. It cannot do that
// to a sum, nor across rows.
constexpr std::array<double, 4> saved_on_vector_loop_ns{0, 0.008, 0.03, 0.1};
constexpr std::array<double, 4> saved_on_scalar_loop_ns{0, 0.8, 0.8, 0.5};

// The guard and a call take 150 to 250 ns. The short sums of a small level 2 loop overlap, and so beat the
// estimate.
constexpr std::array<double, 4> least_saved_ns{0, 300, 600, 300};

// In any size. A solve of order 4 was slower as a call, however many columns it had.
constexpr int64_t least_size = 4, least_size_with_triangle = 8;

bool is_ordered_sum(const Layout& layout, const Statement& statement) {
  const auto* operation = llvm::dyn_cast<llvm::FPMathOperator>(statement.source);
  return statement.loop != no_loop && !layout[statement.target].strides.contains(statement.loop) &&
         (operation == nullptr || !operation->hasAllowReassoc());
}

bool has_gaps(const Nest& nest, const Layout& layout, const Statement& statement) {
  std::vector<NodeId> accesses = nest.graph.find(Node::Kind::read, statement.value);
  accesses.push_back(statement.target);
  return llvm::any_of(accesses, [&](NodeId access) {
    const auto& strides = layout[access].strides;
    const auto stride = strides.find(statement.loop);
    return stride != strides.end() && stride->second != nest.graph[access].type.bytes();
  });
}

// Whether another statement of the innermost loop would go over the same memory, or be as slow, after the
// division.
bool shares_its_pass(const Nest& nest, const Layout& layout, const Division& division, const Match& match) {
  const Statement& own = nest.statements[match.deepest];
  const auto pointer_of = [&](NodeId access) {
    const Polynomial& base = layout[access].base;
    return base - base.constant_part();
  };
  // Several sums hide each other's delays, and the fields of a structure share their cache lines.
  size_t others = 0;
  for (size_t i = 0; i < nest.statements.size(); ++i)
    others += (match.statements & only(i)) == 0 && nest.statements[i].loop == own.loop ? 1 : 0;
  if (others >= (match.entry->level() == 1 && has_gaps(nest, layout, own) ? 1 : 3)) return true;
  for (const Part& part : division.parts) {
    for (size_t i = 0; i < nest.statements.size(); ++i) {
      const Statement& other = nest.statements[i];
      if ((part.statements & ~match.statements & only(i)) == 0 || other.loop != own.loop) continue;
      if (!part.match && (division.cyclic & only(i)) != 0) return true;
      if (is_ordered_sum(layout, own) ? !part.match && is_ordered_sum(layout, other)
                                      : !part.match || pointer_of(other.target) == pointer_of(own.target))
        return true;
    }
  }
  return false;
}

}  // namespace

Work work_of(const Nest& nest, const Layout& layout, const Division& division, const Match& match) {
  const Operator& entry = *match.entry;
  const size_t level = entry.level();
  Work work{};
  work.least_saved_ns = least_saved_ns.at(level);
  work.least_size = llvm::any_of(entry.steps, [](const Formula& step) { return step.triangle.has_value(); })
                        ? least_size_with_triangle
                        : least_size;
  for (const auto& [index, size] : match.sizes) {
    if (!match.starts || index == 'k') work.sizes.push_back(size);
  }
  double products = 0;
  for (const Formula& step : entry.steps)
    products += step.indices.size() < level ? 0 : step.triangle ? 0.5 : 1;
  work.flops_per_point = entry.steps[0].adds || level > 1 ? 2 * products : 1;

  const Statement& statement = nest.statements[match.deepest];
  bool is_scalar = level > 1 && has_gaps(nest, layout, statement);
  for (size_t i = 0; i < nest.statements.size(); ++i)
    is_scalar |= (match.statements & only(i)) != 0 && is_ordered_sum(layout, nest.statements[i]);
  if (level == 3 || !shares_its_pass(nest, layout, division, match))
    work.saved_ns_per_point =
        products * (is_scalar ? saved_on_scalar_loop_ns : saved_on_vector_loop_ns).at(level);
  // A solve waits for its last step in a library too.
  if (entry.steps[0].subtracts && level == 2) work.saved_ns_per_point /= 2;
  return work;
}

}  // namespace shunt::plugin::loops
