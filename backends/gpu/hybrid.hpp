// One gemm on the pool and the card at once.
#pragma once

#include "backends/gpu/balance.hpp"
#include "backends/gpu/level3.hpp"

namespace shunt::gpu {

// As `Plan::run`. The cut follows the timings of earlier calls, and the last bits of the result with it.
bool run_hybrid(Card& card, const Call& call, Peers peers, int threads, const Rates& rates,
                CpuLag& cpu_lag) noexcept;

}  // namespace shunt::gpu
