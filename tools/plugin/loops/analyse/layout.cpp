#include "tools/plugin/loops/analyse/layout.hpp"

#include <algorithm>

#include "tools/plugin/loops/model/near_miss.hpp"

namespace shunt::plugin::loops {
namespace {

using Kind = Node::Kind;

Access take_apart(const Nest& nest, const Polynomial& address) {
  const Graph& graph = nest.graph;
  Access access{address};
  for (const NodeId atom : address.atoms()) {
    if (graph.reads_reals(atom)) throw NearMiss("an index depends on the data");
    if (graph.loops(atom) == 0) continue;
    int loop = graph[atom].loop;
    if (graph[atom].kind == Kind::read) {
      const auto row = std::ranges::find_if(nest.loops, [&](const Loop& each) {
        return each.row_start != no_node && graph.mentions(atom, each.counter);
      });
      if (row == nest.loops.end()) throw NearMiss("an index is itself read from an array");
      loop = static_cast<int>(row - nest.loops.begin());
      access.columns = atom;
    }
    const Polynomial stride = address.factor_of(atom);
    if (loop == no_loop || graph.loops(stride) != 0 || !access.strides.emplace(loop, stride).second)
      throw NearMiss("an index or bound is not linear in the counters");
    access.base = access.base.without(atom);
  }
  if (access.strides.size() > 2) throw Batch();
  return access;
}

// The loop that steps along each of the array's dimensions.
std::optional<std::vector<Access::Index>> loops_along(const Array& array, const Access& access) {
  std::vector<Access::Index> indices;
  for (const Polynomial& stride : array.strides) {
    const auto same =
        std::ranges::find_if(access.strides, [&](const auto& each) { return each.second == stride; });
    if (same != access.strides.end()) indices.push_back({same->first, 0});
  }
  const bool is_distinct = indices.size() < 2 || indices[0].loop != indices[1].loop;
  if (is_distinct && indices.size() == array.strides.size() && indices.size() == access.strides.size())
    return indices;
  const auto only = access.strides.begin();
  if (array.strides.size() == 2 && access.strides.size() == 1 &&
      only->second == array.strides[0] + array.strides[1])
    return std::vector<Access::Index>(2, {only->first, 0});
  return std::nullopt;
}

// Operands that lie further apart are left for the guard to compare.
bool find_offsets(const Array& array, const Polynomial& distance, std::vector<Access::Index>& indices) {
  constexpr int64_t farthest = 8;
  if (indices.empty()) return distance == 0;
  const auto fits = [&](const Polynomial& rest, size_t dimension) {
    const Polynomial& stride = array.strides[dimension];
    const int64_t steps =
        rest == 0 ? 0 : rest.monomials().back().coefficient / stride.monomials().back().coefficient;
    indices[dimension].offset = steps;
    return std::abs(steps) <= farthest && rest == stride * steps;
  };
  if (indices.size() == 1) return fits(distance, 0);
  const size_t outer = (array.strides[0] - array.strides[1]).likely_sign() > 0 ? 0 : 1;
  for (const int64_t rows : {0, 1, -1, 2, -2}) {
    indices[outer].offset = rows;
    if (fits(distance - array.strides[outer] * rows, 1 - outer)) return true;
  }
  return false;
}

}  // namespace

Layout::Layout(Nest& nest) : graph_(nest.graph) {
  for (const NodeId* root : nest.roots()) {
    for (const NodeId read : graph_.find(Kind::read, *root)) {
      if (!accesses_.contains(key(read)))
        accesses_.emplace(key(read), take_apart(nest, graph_.address(read)));
    }
  }
  // A matrix comes before its diagonal.
  for (const size_t rank : {2, 1, 0}) {
    for (auto& [place_and_type, access] : accesses_) {
      if (access.strides.size() == rank) place(access, place_and_type.second);
    }
  }
  for (const Statement& statement : nest.statements) {
    const Access& target = (*this)[statement.target];
    for (const auto& [loop, stride] : target.strides) {
      if (nest.loops[loop].row_start != no_node)
        throw NearMiss("it stores by a sparse row's entries or columns");
    }
    Array& array = arrays_[target.array];
    if (array.strides.size() == 2 && array.strides[0] == array.strides[1])
      throw NearMiss("it stores by the sum of two counters, as a convolution does");
    array.is_written = true;
  }
}

void Layout::place(Access& access, Type type) {
  for (access.array = 0; access.array < arrays_.size(); ++access.array) {
    const Array& array = arrays_[access.array];
    auto indices = array.type == type ? loops_along(array, access) : std::nullopt;
    if (!indices || !find_offsets(array, access.base - array.origin, *indices)) continue;
    access.indices = std::move(*indices);
    return;
  }
  Array& array = arrays_.emplace_back(Array{type, access.base, {}});
  array.is_storage = std::ranges::any_of(access.base.atoms(),
                                         [&](NodeId atom) { return graph_[atom].kind == Kind::storage; });
  for (const auto& [loop, stride] : access.strides) {
    array.strides.push_back(stride);
    access.indices.push_back({loop, 0});
  }
}

bool Layout::is_stable(NodeId node) const {
  if (graph_.loops(node) != 0) return false;
  return !graph_.reads_reals(node) || std::ranges::none_of(graph_.find(Kind::read, node), [&](NodeId read) {
    return graph_[read].type.is_real() && array_of(read).is_written;
  });
}

}  // namespace shunt::plugin::loops
