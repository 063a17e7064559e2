#include "backends/library/chiplets.hpp"

#include "backends/library/private_space.hpp"
#include "backends/system/log.hpp"

namespace shunt {

std::vector<Chiplet> find_chiplets(const cpu_set_t& allowed) {
  const Opened hwloc = open_private({"libhwloc.so.15"});
  if (hwloc.handle == nullptr)
    log(LogLevel::info, "threads are not bound to chiplets: %s", hwloc.problem.c_str());
  std::vector<Chiplet> chiplets =
      hwloc.handle != nullptr ? l3_domains(hwloc.handle, allowed) : std::vector<Chiplet>{};
  if (chiplets.empty()) chiplets.push_back({allowed, CPU_COUNT(&allowed)});
  return chiplets;
}

}  // namespace shunt
