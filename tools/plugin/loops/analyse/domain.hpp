// The iterations in which a statement runs.
#pragma once

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

struct Domain {
  struct Range {
    int64_t lower;
    Polynomial upper;  // past the last
  };
  // Between the indices at these depths: larger - smaller >= gap.
  struct Relation {
    int larger, smaller;
    int64_t gap;
  };

  std::vector<int> loops;       // from the outermost
  std::vector<Range> ranges{};  // one for each, as tight as the relations allow
  std::vector<Relation> relations{};
  bool is_exact = true;  // otherwise it is a trapezium inside this
  bool is_empty = false;

  int depth_of(int loop) const;
};

Domain domain_of(Nest& nest, const Statement& statement);

}  // namespace shunt::plugin::loops
