// What counts beside a plan's time, alike for dense and sparse calls.
#pragma once

#include "backends/plan.hpp"

namespace shunt {

// Under this, no duel fits into a class's share for trials.
inline constexpr double worth_learning_ns = 500'000;
// A fixed policy cannot wait to see whether a load pays, and supposes a long run. Past what the slowest
// library took (23 ms), a user would notice a wrong guess.
inline constexpr double unnoticed_load_ns = 25e6;

// After a threaded call, the host's workers spin on the pool's cores: 6% to 27% in measurements.
inline constexpr double threaded_host_weight = 1.08;
// Makes a plan within the limit on threads the first choice, and soon worth loading.
inline constexpr double overstep_weight = 2;
// Idle workers are billed too: the pool's spin for 200 us, and OpenBLAS's for 130 ms.
inline constexpr double idle_pool_weight = 1.2, idle_host_weight = 2;

// The factors on the time of a call that takes `threads`, by one of Shunt's plans and by the host.
constexpr double plan_weight(int threads, bool saves_cpu) {
  return saves_cpu && threads > 1 ? threads * idle_pool_weight : 1;
}

constexpr double host_weight(int threads, int allowed_threads, bool saves_cpu) {
  if (threads == 1) return 1;
  if (saves_cpu) return threads * idle_host_weight;
  return threads > allowed_threads ? overstep_weight : threaded_host_weight;
}

// Only a host's threads add to its weight.
inline bool is_threaded_host(const Plan& plan, double weight) { return plan == host_plan && weight > 1; }

}  // namespace shunt
