// How much time a call saves over the loop as it was written. It need only tell a little work from enough.
#pragma once

#include "tools/plugin/loops/match/division.hpp"

namespace shunt::plugin::loops {

// Below this in a size that is a constant, the compiler unrolls the loop whole, and a call is slower.
inline constexpr int64_t least_constant_size = 12;

struct Work {
  std::vector<Polynomial> sizes;  // their product is the number of points
  double flops_per_point;
  double saved_ns_per_point;  // 0 if the loop does as well
  double least_saved_ns;
  int64_t least_size;
};

Work work_of(const Nest& nest, const Layout& layout, const Division& division, const Match& match);

}  // namespace shunt::plugin::loops
