// What a policy can tell a report about one of its plans.
#pragma once

#include <optional>

#include "policy/choose/reason.hpp"

namespace shunt {

struct Account {
  std::optional<Reason> reason{};
  bool is_measured = false;  // the plan and the host were both timed, in this run or an earlier one
  float host_ratio = 0;      // the host's time over the plan's; 0 if it is not known
};

}  // namespace shunt
