#include "policy/settings/settings.hpp"

#include <fnmatch.h>

#include "backends/machine/job.hpp"

namespace shunt {

std::string PolicyRules::policy_for(std::string_view routine) const {
  const std::string name(routine);
  for (auto it = overrides.rbegin(); it != overrides.rend(); ++it) {
    if (fnmatch(it->pattern.c_str(), name.c_str(), 0) == 0) return it->policy;
  }
  static const bool under_mpi = mpi_place().launched;
  return general.value_or(under_mpi ? "static" : "auto");
}

std::string PolicyRules::text() const {
  std::string text = PolicyRules{general, {}}.policy_for("");
  for (const Override& each : overrides)
    text.append(",").append(each.pattern).append("=").append(each.policy);
  return text;
}

}  // namespace shunt
