// Runs in which the plans change from call to call.
#pragma once

#include "tests/shim/black_box.hpp"

namespace shunt::test {

inline Environment at_random() { return {{"SHUNT_POLICY", "random"}, {"SHUNT_THREADS", "2"}}; }

// Whether the calls of some one shape have had several plans.
inline bool changes_plans(const ParsedReport& report, const std::string& routine = "") {
  return std::ranges::any_of(report.rows, [&](const ParsedReport::Row& row) {
    const auto differs = [&](const ParsedReport::Plan& plan) {
      const ParsedReport::Plan& first = row.plans.front();
      return plan.backend != first.backend || plan.algorithm != first.algorithm ||
             plan.threads != first.threads;
    };
    return (routine.empty() || row.routine == routine) && std::ranges::any_of(row.plans, differs);
  });
}

}  // namespace shunt::test
