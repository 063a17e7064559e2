// The tables of the benchmark of whole programs.
#pragma once

#include <string>
#include <vector>

#include "tools/bench/programs/entry.hpp"

namespace shunt::tools::programs {

// All runs of one program. Either list is empty if its part was not asked for.
struct Heat {
  std::string name;
  std::vector<Entry> timed;     // Shunt, and then its peers
  std::vector<Entry> recorded;  // with a report: Shunt, and then Shunt with every call left to the host
};

// A table for each part, with its means. There is at least one heat.
std::string format_heats(const std::vector<Heat>& heats);

}  // namespace shunt::tools::programs
