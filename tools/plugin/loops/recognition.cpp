#include "tools/plugin/loops/recognition.hpp"

#include "tools/plugin/loops/analyse/conditions.hpp"
#include "tools/plugin/loops/analyse/coordinates.hpp"
#include "tools/plugin/loops/analyse/scalars.hpp"
#include "tools/plugin/loops/analyse/sums.hpp"
#include "tools/plugin/loops/match/words.hpp"
#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

// As in a[i][j] += a[i][k] * a[k][j], where j passes k.
bool feeds_itself(const Nest& nest, Dependences& dependences, size_t statement) {
  const Domain& domain = dependences.domain(statement);
  const Touch write{statement, nest.statements[statement].target};
  return domain.is_exact && llvm::any_of(dependences.reads(statement), [&](NodeId read) {
           return read != write.access &&
                  dependences.is_carried(write, {statement, read}, domain.loops.size() - 1);
         });
}

void find_hopeless(const Nest& nest, Dependences& dependences, std::set<const llvm::Loop*>& hopeless) {
  std::map<const llvm::Loop*, bool> all_feed_themselves;
  for (size_t i = 0; i < nest.statements.size(); ++i) {
    const int loop = nest.statements[i].loop;
    if (loop > 0 && nest.loops[loop].source->isInnermost())
      all_feed_themselves.try_emplace(nest.loops[loop].source, true).first->second &=
          feeds_itself(nest, dependences, i);
  }
  for (const auto& [loop, is_hopeless] : all_feed_themselves) {
    if (is_hopeless) hopeless.insert(loop);
  }
}

// On a matrix, so that its rows are as much of an operator as it is.
bool is_elementwise(const Recognition& found, size_t statement) {
  return (found.division.cyclic & only(statement)) == 0 &&
         found.nest.loops_around(found.nest.statements[statement].loop).size() == 2 &&
         (*found.layout)[found.nest.statements[statement].target].strides.size() == 2;
}

// Otherwise an inner loop is a better place to look.
void expect_deepest_matched(const Recognition& found, Dependences& dependences) {
  const Nest& nest = found.nest;
  size_t level = 0;
  for (const Match* match : found.matches()) level = std::max(level, match->entry->level());
  std::optional<std::pair<std::pair<size_t, NodeId>, size_t>> worst;
  for (const Part& part : found.division.parts) {
    for (size_t i = 0; i < nest.statements.size() && !part.match; ++i) {
      if ((part.statements & only(i)) == 0) continue;
      const std::vector<int>& loops = dependences.domain(i).loops;
      const bool is_sparse =
          llvm::any_of(loops, [&](int loop) { return nest.loops[loop].row_start != no_node; });
      if (loops.size() > level || is_sparse)
        worst = std::max(worst, {{{loops.size(), dependences.reads(i).size()}, i}});
    }
  }
  if (worst && is_elementwise(found, worst->second)) throw Batch();
  if (worst) throw NearMiss("{}", fault_of(nest, *found.layout, found.division, worst->second));
  if (level == 0) throw Batch();
  if (std::ssize(found.matches()) > loop::most_steps) throw NearMiss("it is too long");
}

}  // namespace

Recognition::Recognition(const llvm::Loop& root, const llvm::TargetLibraryInfo& library, Choices& choices,
                         std::set<const llvm::Loop*>& hopeless) {
  read_nest(nest, root, library, choices);
  choose_coordinates(nest);
  expand_scalars(nest);
  layout.emplace(nest);
  Dependences dependences(nest, *layout);
  normalise_sums(nest, *layout, dependences);
  find_hopeless(nest, dependences, hopeless);
  division = divide(nest, *layout, dependences);
  expect_deepest_matched(*this, dependences);

  for (const Match* match : matches()) {
    for (const Polynomial& zero : match->zeros)
      nest.conditions.push_back({Condition::Kind::zero, nest.graph.add(zero), no_loop});
  }
  tidy_conditions(nest);
  for (const Condition& condition : nest.conditions) {
    if (condition.kind != Condition::Kind::same_throughout && !layout->is_stable(condition.value))
      throw NearMiss("it has a branch that depends on the data");
  }
  std::erase_if(nest.storage, [&](const Storage& storage) {
    return llvm::none_of(nest.roots(),
                         [&](const NodeId* node) { return nest.graph.mentions(*node, storage.address); });
  });
  footprints = footprints_of(nest, *layout, dependences, division);
}

std::vector<const Match*> Recognition::matches() const {
  std::vector<const Match*> all;
  for (const Part& part : division.parts) {
    if (part.match) all.push_back(&*part.match);
  }
  return all;
}

bool Recognition::needs_even_rows() const {
  return llvm::none_of(matches(), [](const Match* match) { return match->entry->level() == 3; }) &&
         llvm::any_of(footprints, [&](const Footprint& each) {
           return split_table(nest.graph, each.view).first.has_value();
         });
}

bool Recognition::can_gain() const {
  return llvm::any_of(matches(), [&](const Match* match) { return work(*match).saved_ns_per_point > 0; });
}

}  // namespace shunt::plugin::loops
