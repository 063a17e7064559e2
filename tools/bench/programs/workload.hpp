// A run of a program with a known result. docs/commands.md describes the file that lists them.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace shunt::tools::programs {

struct Workload {
  std::string name;
  std::vector<std::string> command;
  std::string result;  // a regular expression with a group
  double expected = 0;
  double tolerance = 0;  // relative
  std::vector<std::string> packages;
};

// From a workloads.json, or its folder. Throws a `Failure` that names the file, the entry and the cause.
std::vector<Workload> read_workloads(const std::string& file_or_folder);

// The number in the first group of `pattern`, in the last line that matches.
std::optional<double> last_number(std::string_view text, const std::string& pattern);

// What is wrong with the result in a run's output. Empty if it is right.
std::string fault_in_result(const Workload& workload, std::string_view output);

}  // namespace shunt::tools::programs
