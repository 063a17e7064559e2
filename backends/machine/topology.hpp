// Which cores share an L3 cache, and so where the pool's threads sit.
#pragma once

#include <sched.h>

#include <vector>

namespace shunt {

struct Chiplet {
  cpu_set_t cpus{};
  int cores = 0;  // fewer than `cpus` where a core has several hardware threads
};

// hwloc's L3 domains, cut down to `allowed`. Without hwloc or an L3 cache, all of `allowed` is one.
std::vector<Chiplet> find_chiplets(const cpu_set_t& allowed);

// The chiplet of each thread in the order in which threads are added, one for each CPU: the cores of `home`,
// those of the chiplets after it, and only then the cores' further hardware threads.
std::vector<size_t> seating_order(const std::vector<Chiplet>& chiplets, size_t home);

}  // namespace shunt
