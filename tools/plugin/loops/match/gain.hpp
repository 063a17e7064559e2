// How much time a call saves over the loop as it was written. It need only tell a little work from enough.
#pragma once

#include "tools/plugin/loops/match/division.hpp"

namespace shunt::plugin::loops {

// The guard and a call took 150 to 250 ns on a Zen 5, and short loops do better than the estimate.
inline constexpr double call_ns = 300;

// Below this in any size, the loop is as fast as a call. With a constant size, the compiler unrolls it whole.
inline constexpr int64_t least_size = 4, least_constant_size = 12;

struct Work {
  std::vector<Polynomial> sizes;  // their product is the number of points
  double flops_per_point;
  double saved_ns_per_point;  // 0 if the loop does as well
};

Work work_of(const Nest& nest, const Layout& layout, const Division& division, const Match& match);

}  // namespace shunt::plugin::loops
