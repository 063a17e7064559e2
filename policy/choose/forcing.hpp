// Whether a policy names a backend, by itself or in a plan's name, for any routine.
#pragma once

#include <algorithm>

#include "backends/plan_name.hpp"
#include "policy/settings/settings.hpp"

namespace shunt {

inline bool forces(const PolicyRules& policy, std::string_view name) {
  return backend_in(policy.general.value_or("")) == name ||
         std::ranges::any_of(policy.overrides,
                             [&](const PolicyRules::Override& o) { return backend_in(o.policy) == name; });
}

}  // namespace shunt
