// Compiles the units side by side in a scratch folder, and collects what the plugin says of each.
#pragma once

#include "tools/compile/scan/unit.hpp"

namespace shunt::tools {

struct Compilation {
  bool has_failed = false;
  std::string messages;  // the compiler's
  std::string findings;  // a line of JSON for each
};

// One for each unit.
std::vector<Compilation> compile_units(const std::vector<Unit>& units, int most_jobs);

}  // namespace shunt::tools
