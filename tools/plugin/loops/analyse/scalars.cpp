#include "tools/plugin/loops/analyse/scalars.hpp"

#include <algorithm>

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;

bool is_read_of(const Graph& graph, NodeId node, NodeId scalar) {
  return graph[node].kind == Kind::read && graph[node].operands == graph[scalar].operands &&
         graph[node].type == graph[scalar].type;
}

// Returns the address of the element for the iteration of `innermost`.
NodeId give_storage(Nest& nest, NodeId scalar, int innermost) {
  Graph& graph = nest.graph;
  const NodeId storage = graph.add({.kind = Kind::storage, .type = pointer_type, .position = scalar});
  Polynomial offset, stride = graph[scalar].type.bytes();
  for (int loop = innermost; loop != no_loop; loop = nest.loops[loop].parent) {
    offset = offset + stride * nest.index(loop);
    stride = stride * nest.loops[loop].extent;
  }
  nest.storage.push_back({storage, stride});
  const NodeId address = graph.add(Polynomial::atom(storage) + offset, pointer_type);
  const auto move = [&](NodeId id) {
    Node node = graph[id];
    node.operands = {address};
    return is_read_of(graph, id, scalar) ? graph.add(node) : id;
  };
  for (NodeId* root : nest.roots()) *root = graph.rewrite(*root, move);
  return address;
}

// Whether statement `first` sets its scalar in each iteration of a box, and nothing else sees it but later in
// that iteration.
bool is_private(const Nest& nest, size_t first) {
  const Graph& graph = nest.graph;
  const Statement& setter = nest.statements[first];
  const std::vector<int> loops = nest.loops_around(setter.loop);
  const auto is_box = [&](int loop) { return graph.loops(nest.loops[loop].count) == 0; };
  if (graph.loops(setter.target) != 0 || loops.empty() || loops.size() > 2 || !setter.limits.empty() ||
      !std::ranges::all_of(loops, is_box))
    return false;
  const auto is_after = [&](int loop, size_t position) {
    return position > first && std::ranges::count(nest.loops_around(loop), setter.loop) > 0;
  };
  const auto reads_in_time = [&](NodeId root) {
    return root == no_node || std::ranges::all_of(graph.find(Kind::read, root), [&](NodeId read) {
             return !is_read_of(graph, read, setter.target) ||
                    is_after(graph[read].loop, graph[read].position);
           });
  };
  for (size_t i = 0; i < nest.statements.size(); ++i) {
    const Statement& other = nest.statements[i];
    if (!reads_in_time(other.value) ||
        (i != first && other.target == setter.target && !is_after(other.loop, i)))
      return false;
  }
  return std::ranges::all_of(nest.conditions, reads_in_time, &Condition::value);
}

}  // namespace

void expand_scalars(Nest& nest) {
  Graph& graph = nest.graph;
  for (size_t i = 0; i < nest.statements.size(); ++i) {
    const NodeId scalar = nest.statements[i].target;
    const int loop = nest.statements[i].loop;
    if (graph[graph[scalar].operands[0]].kind == Kind::accumulator) {
      give_storage(nest, scalar, loop);
    } else if (is_private(nest, i)) {
      NodeId last = give_storage(nest, scalar, loop);
      for (const int around : nest.loops_around(loop)) {
        const Loop& each = nest.loops[around];
        last = graph.replace(last, each.counter, graph.add(each.descends ? 0 : each.extent - 1));
      }
      nest.cells.push_back({scalar, graph.read(last, graph[scalar].type)});
    }
  }
}

}  // namespace shunt::plugin::loops
