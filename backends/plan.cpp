#include "backends/plan.hpp"

#include <algorithm>
#include <forward_list>

#include "backends/system/bookkeeping.hpp"

namespace shunt {

const Plan* intern(const Plan& plan) {
  if (plan == host_plan) return &host_plan;
  static constinit Lasting<std::forward_list<Plan>> plans;
  const std::lock_guard lock(bookkeeping_mutex);
  const auto found = std::ranges::find(*plans, plan);
  return found != plans->end() ? &*found : &plans->emplace_front(plan);
}

}  // namespace shunt
