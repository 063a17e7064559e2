#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

std::vector<int> Nest::loops_around(int loop) const {
  std::vector<int> around;
  for (; loop != no_loop; loop = loops[loop].parent) around.insert(around.begin(), loop);
  return around;
}

std::vector<NodeId*> Nest::roots() {
  std::vector<NodeId*> all;
  for (Loop& loop : loops) all.insert(all.end(), {&loop.count, &loop.row_start});
  for (Statement& statement : statements) {
    all.insert(all.end(), {&statement.target, &statement.value});
    for (NodeId& limit : statement.limits) all.push_back(&limit);
  }
  for (Condition& condition : conditions) all.push_back(&condition.value);
  for (NodeId& result : results) all.push_back(&result);
  for (Cell& cell : cells) all.insert(all.end(), {&cell.place, &cell.last});
  std::erase_if(all, [](const NodeId* root) { return *root == no_node; });
  return all;
}

void Nest::replace(NodeId part, NodeId by) {
  for (NodeId* root : roots()) *root = graph.replace(*root, part, by);
}

}  // namespace shunt::plugin::loops
