#include "tools/plugin/loops/analyse/conditions.hpp"

#include <algorithm>
#include <bit>
#include <span>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Need = Condition::Kind;

bool is_index(const Nest& nest, NodeId value) {
  return std::ranges::any_of(nest.statements, [&](const Statement& statement) {
    return std::ranges::any_of(nest.graph.find(Node::Kind::read, statement.value), [&](NodeId read) {
      return nest.graph[read].type.is_real() && nest.graph.address(read).factor_of(value) != 0;
    });
  });
}

// The runtime checks that rows' starts rise, and that no start or column is negative.
bool is_checked_by_runtime(const Nest& nest, Polynomial value) {
  const Graph& graph = nest.graph;
  const auto row = std::ranges::find_if(nest.loops, &Loop::row_start);
  if (row == nest.loops.end()) return false;
  if (value == graph.polynomial(row->count)) return true;
  // An entry's place lies between two starts.
  if (value.factor_of(row->counter) == value.factor_of(row->row_start)) value = value.without(row->counter);
  const std::vector<NodeId> atoms = value.atoms();
  if (atoms.size() != 1 || graph[atoms[0]].kind != Node::Kind::read) return false;
  const NodeId read = atoms[0];
  const bool is_start = graph.polynomial(row->count).factor_of(read) != 0;
  if (!is_start && !(graph.mentions(read, row->counter) && is_index(nest, read))) return false;
  const Polynomial factor = value.factor_of(read);
  return factor == 1 ? value.constant_part() >= 0
                     : factor == -1 && graph[read].type.bits <= 32 && value.constant_part() >= INT32_MAX;
}

bool is_linear(const Graph& graph, const Polynomial& value) {
  return std::ranges::all_of(value.atoms(), [&](NodeId atom) {
    return graph.loops(atom) == 0 ||
           (graph[atom].kind == Node::Kind::counter && graph.loops(value.factor_of(atom)) == 0);
  });
}

// As a[i].size() is, which the guard can find to be the same for all rows.
bool is_size_of_row(const Nest& nest, NodeId atom) {
  const Graph& graph = nest.graph;
  const std::vector<NodeId> reads = graph.find(Node::Kind::read, atom);
  const uint32_t loops = graph.loops(atom);
  return std::has_single_bit(loops) && graph.loops(nest.loops[std::countr_zero(loops)].count) == 0 &&
         !reads.empty() &&
         std::ranges::all_of(reads, [&](NodeId read) { return graph[read].type.is_pointer(); });
}

// The part of `value` that is made of such sizes.
Polynomial sizes_of_rows(const Nest& nest, const Polynomial& value) {
  Polynomial rest = value;
  for (const NodeId atom : value.atoms()) {
    if (is_size_of_row(nest, atom)) rest = rest.without(atom);
  }
  return std::has_single_bit(nest.graph.loops(value - rest)) ? value - rest : 0;
}

// `counts` are those of `loops`, at the corner of the loops outside them.
void add_corners(Nest& nest, Need need, const Polynomial& value, std::span<const int> loops,
                 const std::vector<Polynomial>& counts, std::vector<Condition>& all) {
  Graph& graph = nest.graph;
  if (graph.loops(value) == 0) return all.push_back({need, graph.add(value), no_loop});
  if (loops.empty() || !is_linear(graph, value))
    throw NearMiss("an index or bound is not linear in the counters");
  const NodeId counter = nest.loops[loops[0]].counter;
  // A triangle's empty row has no last iteration.
  const Polynomial last = counts[0].constant().value_or(1) > 0 ? counts[0] - 1 : 0;
  for (const Polynomial& time : {Polynomial(0), last}) {
    std::vector<Polynomial> inner(counts.begin() + 1, counts.end());
    for (Polynomial& count : inner) count = graph.replace(count, counter, time);
    add_corners(nest, need, graph.replace(value, counter, time), loops.subspan(1), inner, all);
  }
}

}  // namespace

void assume_rows_of_one_size(Nest& nest) {
  Graph& graph = nest.graph;
  const auto by_first_row = [&](NodeId& value) {
    const Polynomial sizes = sizes_of_rows(nest, graph.polynomial(value));
    if (sizes == 0) return Condition{Need::same_throughout, no_node, no_loop};
    const int loop = std::countr_zero(graph.loops(sizes));
    value = graph.add(graph.polynomial(value) - sizes + graph.replace(sizes, nest.loops[loop].counter, 0));
    return Condition{Need::same_throughout, graph.add(sizes), loop};
  };
  // Each count is also in a condition.
  for (Loop& loop : nest.loops) by_first_row(loop.count);
  std::vector<Condition> all;
  for (Condition condition : nest.conditions) {
    if (condition.kind == Need::not_negative || condition.kind == Need::zero) {
      if (const Condition same = by_first_row(condition.value); same.value != no_node) all.push_back(same);
    }
    all.push_back(condition);
  }
  nest.conditions = std::move(all);
}

void move_conditions_to_corners(Nest& nest) {
  std::vector<Condition> all;
  for (const Condition& condition : nest.conditions) {
    if (condition.kind != Need::not_negative && condition.kind != Need::zero) {
      all.push_back(condition);
      continue;
    }
    const Polynomial value = nest.graph.polynomial(condition.value);
    if (condition.kind == Need::not_negative && nest.graph.loops(value) != 0 &&
        is_checked_by_runtime(nest, value))
      continue;
    const std::vector<int> loops = nest.loops_around(condition.loop);
    std::vector<Polynomial> counts;
    counts.reserve(loops.size());
    for (const int loop : loops) counts.push_back(nest.graph.polynomial(nest.loops[loop].count));
    add_corners(nest, condition.kind, value, loops, counts, all);
  }
  nest.conditions = std::move(all);
}

void tidy_conditions(Nest& nest) {
  Graph& graph = nest.graph;
  // What is read on one side of a diagonal needs enough iterations to have that side.
  const bool has_sides =
      std::ranges::any_of(nest.statements, [](const Statement& each) { return !each.limits.empty(); });
  const int64_t fewest = has_sides ? 4 : 1;
  std::vector<Condition> kept;
  for (Condition condition : nest.conditions) {
    if (condition.kind == Need::has_iterations)
      condition = {Need::not_negative, graph.add(nest.loops[condition.loop].extent - fewest), no_loop};
    const Polynomial value = graph.polynomial(condition.value);
    if (const auto constant = value.constant()) {
      if (condition.kind == Need::zero ? *constant == 0 : *constant >= 0) continue;
      throw NearMiss("a loop in it is empty, or an index leaves the range of its type");
    }
    // Of two bounds on one value, the tighter takes the earlier's place.
    const auto like = std::ranges::find_if(kept, [&](const Condition& other) {
      return other.kind == condition.kind &&
             (condition.kind == Need::not_negative
                  ? (value - graph.polynomial(other.value)).constant().has_value()
                  : other.value == condition.value);
    });
    if (like == kept.end()) {
      kept.push_back(condition);
    } else if (value.constant_part() < graph.polynomial(like->value).constant_part()) {
      like->value = condition.value;
    }
  }
  nest.conditions = std::move(kept);
}

}  // namespace shunt::plugin::loops
