// A program run with a known result. docs/testing.md describes the file that lists them.
#pragma once

#include <string>
#include <vector>

namespace shunt::test {

struct Workload {
  std::string name;  // letters, digits and underscores
  std::vector<std::string> command;
  std::string result;
  double expected = 0;
  double tolerance = 0;  // relative
  std::vector<std::string> packages;
};

// Throws if the folder's workloads.json is missing or malformed.
std::vector<Workload> read_workloads(const std::string& folder);

// The first group of `pattern` in the last line that matches. Throws if none does.
double last_number(const std::string& text, std::string pattern);

}  // namespace shunt::test
