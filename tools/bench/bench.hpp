// `shunt bench`: races Shunt against other libraries.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/race.hpp"
#include "tools/launch/environment.hpp"

namespace shunt::tools {

struct BenchOptions {
  std::vector<std::string> lists;
  std::vector<std::string> peers;
  std::vector<std::string> routines;
  Pace pace;
  Variation variation;
  bool overhead = false;
  bool deferred = false, batches = false;
  bool ceiling = false;
  bool sparse = false;    // then `lists` are matrices
  bool programs = false;  // then they are folders of programs
  std::vector<std::string> parts;
  std::vector<std::string> only;  // names of programs
  int timeout_s = 600;            // for one run of a program
  int most_work_millions = 100;   // of multiplications in a product of two sparse matrices
  std::string chart;              // a path, or empty
  Environment settings;           // for Shunt's contestant
};

// Returns the exit status.
int bench(const BenchOptions& options);

}  // namespace shunt::tools
