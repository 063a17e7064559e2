// Runs a program of several processes, each with a report.
#pragma once

#include "tests/support/under_shunt.hpp"

namespace shunt::test {

struct Team {
  Outcome outcome;
  std::vector<ParsedReport> reports;

  // The rows of all, unmerged.
  ParsedReport joint_report() const;
};

// Fails the case unless the program exits with 0.
Team run_team(Way way, Command command, int timeout_s = 900);

}  // namespace shunt::test
