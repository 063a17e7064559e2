#include "tools/plugin/loops/analyse/coordinates.hpp"

#include <algorithm>

#include "tools/plugin/loops/analyse/conditions.hpp"
#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;

// Its count is start[i + 1] - start[i].
void find_compressed_row(Nest& nest, Loop& loop) {
  Graph& graph = nest.graph;
  const Polynomial count = graph.polynomial(loop.count);
  const std::vector<NodeId> starts = count.negative_part().atoms();
  if (loop.parent != 0 || starts.size() != 1 || graph[starts[0]].kind != Kind::read) return;
  const NodeId row = nest.loops[0].counter;
  const Polynomial start = Polynomial::atom(starts[0]);
  if (graph.loops(start) != 0 && count == graph.replace(start, row, nest.index(0) + 1) - start)
    loop.row_start = starts[0];
}

// After this, a[i][j] is linear for a table of rows too.
void straighten_row_pointers(Nest& nest) {
  Graph& graph = nest.graph;
  const auto straighten = [&](NodeId id) {
    if (graph[id].kind != Kind::read) return id;
    const Polynomial address = graph.address(id);
    const std::vector<NodeId> rows = graph.pointers(address);
    if (rows.size() != 1 || graph[rows[0]].kind != Kind::read || graph.loops(rows[0]) == 0 ||
        address.factor_of(rows[0]) != 1)
      return id;
    const Polynomial entry = graph.address(rows[0]);
    const std::vector<NodeId> tables = graph.pointers(entry);
    if (tables.size() != 1 || graph[tables[0]].kind == Kind::row_origin) throw Batch();
    const Polynomial row =
        Polynomial::atom(graph.add({Kind::row_origin, pointer_type, tables})) +
        Polynomial::atom(graph.add({Kind::row_pitch, {}, tables})) * (entry - Polynomial::atom(tables[0]));
    Node read = graph[id];
    read.operands = {graph.add(address.without(rows[0]) + row, pointer_type)};
    return graph.add(read);
  };
  for (Statement& statement : nest.statements) {
    for (NodeId* root : {&statement.target, &statement.value}) *root = graph.rewrite(*root, straighten);
  }
}

std::vector<Polynomial> addresses(const Nest& nest) {
  std::vector<Polynomial> all;
  for (const Statement& statement : nest.statements) {
    for (const NodeId root : {statement.target, statement.value}) {
      for (const NodeId read : nest.graph.find(Kind::read, root)) all.push_back(nest.graph.address(read));
    }
  }
  return all;
}

// Sets the bounds, from the outer loops' indices.
void find_bounds(Nest& nest, Loop& loop) {
  const Polynomial count = nest.graph.polynomial(loop.count);
  loop.upper = loop.extent = count;
  if (nest.graph.loops(count) == 0) return;
  for (const int around : nest.loops_around(loop.parent)) {
    const Loop& outer = nest.loops[around];
    const Polynomial slope = count.factor_of(outer.counter), rest = count.without(outer.counter);
    if (nest.graph.loops(rest) != 0 || (slope != 1 && slope != -1) || outer.row_start != no_node) continue;
    if (slope == -1) loop.lower = nest.index(around), loop.upper = rest;
    loop.extent = slope == 1 ? rest + outer.extent - 1 : rest;
    return;
  }
  throw NearMiss("its domain is neither a box nor a triangle");
}

// The right direction leaves the fewest indices in the addresses, and then the most strides positive.
void choose_direction(Nest& nest, Loop& loop) {
  const Polynomial index = Polynomial::atom(loop.counter);
  const std::array<Polynomial, 2> times{index - loop.lower, loop.upper - 1 - index};
  std::array<std::pair<int, int>, 2> faults{};
  for (const Polynomial& address : addresses(nest)) {
    const Polynomial step = address.factor_of(loop.counter);
    for (size_t way = 0; way < times.size() && step != 0; ++way) {
      const Polynomial changed = address.without(loop.counter) + step * times[way];
      for (const Loop& any : nest.loops) faults[way].first += changed.factor_of(any.counter) != 0 ? 1 : 0;
      faults[way].second -= changed.factor_of(loop.counter).likely_sign();
    }
  }
  loop.descends = faults[1] < faults[0];
  nest.replace(loop.counter, nest.graph.add(times[loop.descends ? 1 : 0]));
}

// The index becomes the entry's place in the whole matrix.
void index_entries(Nest& nest, Loop& loop) {
  Graph& graph = nest.graph;
  const Loop& rows = nest.loops[loop.parent];
  const Polynomial start = Polynomial::atom(loop.row_start);
  loop.extent = graph.replace(start, rows.counter, rows.extent) - graph.replace(start, rows.counter, 0);
  nest.replace(loop.counter, graph.add(Polynomial::atom(loop.counter) - start));
}

}  // namespace

void choose_coordinates(Nest& nest) {
  for (Loop& loop : nest.loops) find_compressed_row(nest, loop);
  assume_rows_of_one_size(nest);
  move_conditions_to_corners(nest);
  straighten_row_pointers(nest);
  const bool is_sparse = std::ranges::any_of(nest.loops, &Loop::row_start);
  for (Loop& loop : nest.loops) {
    if (loop.row_start != no_node) {
      index_entries(nest, loop);
    } else {
      find_bounds(nest, loop);
      if (!is_sparse || loop.parent != no_loop) choose_direction(nest, loop);
    }
  }
}

}  // namespace shunt::plugin::loops
