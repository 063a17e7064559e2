// Who takes part in a benchmark: libraries as the user names them, and Shunt over one of them.
#pragma once

#include <string>
#include <vector>

#include "tools/launch/environment.hpp"

namespace shunt::tools {

struct Contestant {
  std::string name;
  std::vector<std::string> libraries;  // opened in this order
  Environment environment;
  bool is_shunt = false;
  int practice_ms = 0;  // of untimed calls at each shape, before the race
  const char* worker = "lib/shunt/private/bench-worker";
};

// From the values of --against; OpenBLAS if there are none.
std::vector<Contestant> find_peers(const std::vector<std::string>& lists);

// Shunt preloaded over `host`, with these SHUNT_ variables.
Contestant shunt_over(const Contestant& host, const Environment& settings);

}  // namespace shunt::tools
