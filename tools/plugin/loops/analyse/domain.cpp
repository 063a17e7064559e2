#include "tools/plugin/loops/analyse/domain.hpp"

#include "tools/plugin/loops/analyse/differences.hpp"
#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

// That `margin` is not negative, if it is the difference of two indices and a small constant.
std::optional<Domain::Relation> as_relation(const Nest& nest, const std::vector<int>& loops,
                                            const Polynomial& margin) {
  constexpr int64_t widest_gap = 2;
  for (int a = 0; a < std::ssize(loops); ++a) {
    if (margin.factor_of(nest.loops[loops[a]].counter) != 1) continue;
    for (int b = 0; b < std::ssize(loops); ++b) {
      const auto rest = (margin - nest.index(loops[a]) + nest.index(loops[b])).constant();
      if (rest && *rest >= -widest_gap && *rest <= widest_gap) return Domain::Relation{a, b, -*rest};
    }
  }
  return std::nullopt;
}

}  // namespace

int Domain::depth_of(int loop) const {
  return static_cast<int>(std::ranges::find(loops, loop) - loops.begin());
}

Domain domain_of(Nest& nest, const Statement& statement) {
  Domain domain{nest.loops_around(statement.loop)};
  std::vector<Domain::Relation> given;
  for (const int id : domain.loops) {
    const Loop& loop = nest.loops[id];
    if (loop.lower == 0 && nest.graph.loops(loop.upper) == 0) continue;
    const auto relation = as_relation(
        nest, domain.loops, loop.lower != 0 ? nest.index(id) - loop.lower : loop.upper - 1 - nest.index(id));
    if (relation) given.push_back(*relation);
    domain.is_exact &= relation.has_value();
  }
  for (const NodeId limit : statement.limits) {
    const auto relation = as_relation(nest, domain.loops, nest.graph.polynomial(limit));
    if (!relation) throw NearMiss("it has a branch that depends on the data, or on one counter alone");
    given.push_back(*relation);
  }

  Differences system;
  for (const Domain::Relation& relation : given) system.add(relation.larger, relation.smaller, relation.gap);
  domain.is_empty = system.is_empty();
  for (int b = 0; b < std::ssize(domain.loops); ++b) {
    Polynomial upper = nest.loops[domain.loops[b]].extent;
    for (int a = 0; a < std::ssize(domain.loops); ++a) {
      const int64_t gap = system.least(a, b);
      if (a == b || gap == Differences::unbounded) continue;
      domain.relations.push_back({a, b, gap});
      upper = nest.graph.minimum(upper, nest.loops[domain.loops[a]].extent - gap);
    }
    domain.ranges.push_back({system.least(b, Differences::zero), upper});
  }
  return domain;
}

}  // namespace shunt::plugin::loops
