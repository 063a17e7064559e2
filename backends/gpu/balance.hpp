// How to divide a gemm between the CPU and the card so that both end together.
#pragma once

#include "backends/gpu/cost.hpp"
#include "backends/gpu/side_by_side.hpp"
#include "backends/split/slice.hpp"

namespace shunt::gpu {

constexpr Arg longer_axis(const Call& call) { return call.m > call.n ? Arg::m : Arg::n; }

struct Division : Sides {
  Call cpu, card;
};

bool can_divide(const Call& call, int threads);

// Each side gets a little at least, so that its rate stays known.
Division divide(const Call& call, const Rates& rates, int threads, double cpu_lag);

}  // namespace shunt::gpu
