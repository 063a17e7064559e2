// Which cores share an L3 cache, and so where the pool's threads sit.
#pragma once

#include <sched.h>

#include <cstdint>
#include <vector>

namespace shunt {

struct Chiplet {
  cpu_set_t cpus{};
  int cores = 0;  // fewer than `cpus` where a core has several hardware threads
  int node = 0;
  int package = 0;
  std::vector<int> latencies{};  // to each NUMA node, where the firmware gives them
};

enum class Distance : uint8_t { none, same_node, same_package, far };

// As that opened hwloc sees them, cut down to `allowed`. None if it fails, or there is no L3 cache.
std::vector<Chiplet> l3_domains(void* library, const cpu_set_t& allowed);

// The chiplet of each thread in the order in which threads are added, one for each CPU: the cores of `home`,
// those of the chiplets nearest to it, and only then the cores' further hardware threads.
std::vector<size_t> seating_order(const std::vector<Chiplet>& chiplets, size_t home);

// The threads on one chiplet are a team. Teams count from the caller's, 0, in the order in which they fill.
class Seating {
 public:
  Seating(const std::vector<Chiplet>& chiplets, size_t home);

  int team_of(int seat) const { return teams_[seat % teams_.size()]; }
  // How many teams the first `threads` seats make.
  int teams(int threads) const { return threads > cores_ ? all_teams() : teams_[threads - 1] + 1; }
  int all_teams() const { return static_cast<int>(chiplets_.size()); }
  int home_cores() const { return home_cores_; }
  size_t chiplet_of(int team) const { return chiplets_[team]; }
  Distance distance(int team, int other) const { return distances_[team * chiplets_.size() + other]; }
  // All teams: this one, those on its NUMA node, those in its package, and the rest.
  const std::vector<int>& nearest_first(int team) const { return neighbours_[team]; }

 private:
  std::vector<size_t> chiplets_;
  std::vector<int> teams_;
  std::vector<std::vector<int>> neighbours_;
  std::vector<Distance> distances_;
  int cores_ = 0;
  int home_cores_ = 0;
};

}  // namespace shunt
