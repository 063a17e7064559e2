// The values of the settings. policy/variables reads them from the environment.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "backends/gpu/options.hpp"
#include "backends/system/log.hpp"

namespace shunt {

// Policies by name (choose/policy.hpp), for all routines and for some.
struct PolicyRules {
  struct Override {
    std::string pattern, policy;
  };
  std::optional<std::string> general;  // unset: auto, or static under an MPI launcher
  std::vector<Override> overrides;

  // The last override that matches wins.
  std::string policy_for(std::string_view routine) const;

  // As SHUNT_POLICY would give it.
  std::string text() const;
};

enum class Objective : uint8_t { time, cpu };

struct NamedBackend {
  std::string name;
  std::string path;  // empty: look for it
  bool operator==(const NamedBackend&) const = default;
};

struct Settings {
  PolicyRules policy;
  std::optional<std::vector<NamedBackend>> backends;  // unset: all that are found
  int threads = 0;                                    // 0: the default budget
  std::string report;
  std::optional<std::vector<std::string>> cache;  // folders; none if it is off; unset: the user's own
  Objective objective = Objective::time;
  double verified_share = 0;
  LogLevel log = LogLevel::warn;
  GpuOptions gpu{};
};

}  // namespace shunt
