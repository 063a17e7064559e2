#include "tools/plugin/loops/analyse/dependence.hpp"

#include "tools/plugin/loops/analyse/differences.hpp"

namespace shunt::plugin::loops {

const Domain& Dependences::domain(size_t statement) {
  const Statement& of = nest_.statements[statement];
  const std::pair key{of.loop, of.limits};
  const auto known = domains_.find(key);
  return known != domains_.end() ? known->second : domains_.emplace(key, domain_of(nest_, of)).first->second;
}

std::vector<NodeId> Dependences::reads(size_t statement) const {
  return nest_.graph.find(Node::Kind::read, nest_.statements[statement].value);
}

size_t Dependences::shared_loops(size_t a, size_t b) {
  const std::vector<int>& loops = domain(a).loops;
  return std::ranges::mismatch(loops, domain(b).loops).in1 - loops.begin();
}

bool Dependences::has_solution(Touch a, Touch b, size_t shared, bool is_earlier) {
  const Access &first = layout_[a.access], &second = layout_[b.access];
  if (first.array != second.array) return false;
  // The second's indices follow the first's.
  constexpr int other = deepest_nest;
  const Domain &here = domain(a.statement), &there = domain(b.statement);
  if (here.is_empty || there.is_empty) return false;
  Differences system;
  for (const Domain::Relation& each : here.relations) system.add(each.larger, each.smaller, each.gap);
  for (const Domain::Relation& each : there.relations)
    system.add(other + each.larger, other + each.smaller, each.gap);
  for (size_t d = 0; d < first.indices.size(); ++d) {
    system.fix(here.depth_of(first.indices[d].loop), other + there.depth_of(second.indices[d].loop),
               second.indices[d].offset - first.indices[d].offset);
  }
  const auto next = static_cast<int>(shared);
  for (int depth = 0; depth < next; ++depth) system.fix(depth, other + depth, 0);
  if (is_earlier) {
    const bool descends = nest_.loops[here.loops[shared]].descends;
    system.add(descends ? next : other + next, descends ? other + next : next, 1);
  }
  return !system.is_empty();
}

bool Dependences::can_precede(Touch a, Touch b) {
  if (layout_[a.access].array != layout_[b.access].array) return false;
  const size_t shared = shared_loops(a.statement, b.statement);
  for (size_t depth = 0; depth < shared; ++depth) {
    if (is_carried(a, b, depth)) return true;
  }
  return a.statement < b.statement && can_meet(a, b, shared);
}

bool Dependences::must_precede(size_t a, size_t b) {
  const Statement &first = nest_.statements[a], &second = nest_.statements[b];
  const Touch first_write{a, first.target}, second_write{b, second.target};
  return (!(first.adds && second.adds) && can_precede(first_write, second_write)) ||
         std::ranges::any_of(reads(b),
                             [&](NodeId read) {
                               return can_precede(first_write, {b, read});
                             }) ||
         std::ranges::any_of(reads(a), [&](NodeId read) {
           return can_precede({a, read}, second_write);
         });
}

}  // namespace shunt::plugin::loops
