// The plans for a call, in the order of the model's predictions.
#pragma once

#include <span>
#include <vector>

#include "backends/backend.hpp"
#include "policy/choose/learner.hpp"
#include "policy/choose/situation.hpp"

namespace shunt {

struct Ranked {
  Plan plan;
  double predicted_ns;
};

// The offers of the backends that are not left out, and the host's plan, fastest first.
std::vector<Ranked> rank_plans(const Call& call, const Situation& situation,
                               std::span<Backend* const> backends);

// Whether the host would use more threads than Shunt may.
bool host_oversteps(const Call& call, const Situation& situation);

// The few of `ranked` that are worth trials, and `incumbent`.
std::vector<Candidate> shortlist(const std::vector<Ranked>& ranked, const Plan* incumbent, bool with_host);

}  // namespace shunt
