// How a nest's operands lie in memory: each access as a base and strides, and as an element of an array.
#pragma once

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

// Accesses are of one array where that can be seen from their addresses. The guard checks that an array which
// is written overlaps no other, and that its elements are distinct.
struct Array {
  Type type;
  Polynomial origin;
  std::vector<Polynomial> strides;
  bool is_written = false;
  bool is_storage = false;
};

struct Access {
  struct Index {
    int loop;
    int64_t offset;
  };

  Polynomial base;
  std::map<int, Polynomial> strides{};  // by loop
  NodeId columns = no_node;             // the read of the index that stands for a compressed row's counter
  size_t array = 0;
  std::vector<Index> indices{};  // one for each of the array's strides
};

class Layout {
 public:
  explicit Layout(Nest& nest);

  // For a statement's target, or a read in its value.
  const Access& operator[](NodeId read) const { return accesses_.at(key(read)); }
  const Array& array_of(NodeId read) const { return arrays_[(*this)[read].array]; }
  const std::vector<Array>& arrays() const { return arrays_; }

  // Whether it has one value throughout the nest, and can be computed before it.
  bool is_stable(NodeId node) const;

 private:
  std::pair<NodeId, Type> key(NodeId read) const { return {graph_[read].operands[0], graph_[read].type}; }
  void place(Access& access, Type type);

  const Graph& graph_;
  std::map<std::pair<NodeId, Type>, Access> accesses_;
  std::vector<Array> arrays_;
};

}  // namespace shunt::plugin::loops
