// One way of running a program, and the figures of its checked runs.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "tools/bench/programs/workload.hpp"
#include "tools/launch/environment.hpp"

namespace shunt::tools::programs {

struct Way {
  std::string name;
  Environment environment;
  bool has_report = false;
};

struct Figures {
  double wall_ns = 0, cpu_ns = 0, peak_bytes = 0;
  // These need a report.
  double algebra_ns = 0;  // over all processes and threads
  double share = 0;       // of the wall time, for the process that waited longest
};

struct Entry {
  Way way;
  std::vector<Figures> runs{};
  std::string fault{};

  // In an empty folder. Unless the way names a cache, that is empty too.
  void run(const Workload& workload, int timeout_s);

  // The median of one of the figures. Nothing after a fault.
  std::optional<double> median_of(double Figures::*figure) const;
};

// Those of its packages that dpkg does not show as installed.
std::vector<std::string> missing_packages(const Workload& workload);

}  // namespace shunt::tools::programs
