// How many threads a process's plans may use, and the limits that this comes from.
#pragma once

#include <algorithm>

#include "backends/machine/job.hpp"

namespace shunt {

struct CoreLimits {
  int affinity = 1;
  std::optional<int> quota{};       // of the cgroup
  std::optional<int> rank_share{};  // where MPI ranks share the machine

  int least() const {
    return std::min({affinity, quota.value_or(most_threads), rank_share.value_or(most_threads)});
  }
};

CoreLimits core_limits();

// `chosen` is SHUNT_THREADS, and `asked` what the program asked of its BLAS. Either may be 0 for none.
constexpr int thread_budget(int chosen, int asked, int cores) {
  return chosen > 0 ? chosen : asked > 0 ? std::min(asked, cores) : cores;
}

}  // namespace shunt
