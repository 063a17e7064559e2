#include "backends/machine/topology.hpp"

#include <hwloc.h>

#include <memory>

#include "backends/library/private_space.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"

namespace shunt {
namespace {

// hwloc is opened privately, since MPI and TBB programs bring their own under the same name.
#define SHUNT_HWLOC(function) reinterpret_cast<decltype(&(function))>(symbol_from(library, #function))

std::vector<cpu_set_t> cpu_sets(void* library, hwloc_topology_t topology, hwloc_obj_type_t type,
                                const cpu_set_t& allowed) {
  std::vector<cpu_set_t> sets;
  const auto next_bit = SHUNT_HWLOC(hwloc_bitmap_next);
  const int depth = SHUNT_HWLOC(hwloc_get_type_depth)(topology, type);
  for (hwloc_obj_t object = SHUNT_HWLOC(hwloc_get_obj_by_depth)(topology, depth, 0); object != nullptr;
       object = object->next_cousin) {
    cpu_set_t set{};
    for (int cpu = next_bit(object->cpuset, -1); cpu >= 0; cpu = next_bit(object->cpuset, cpu)) {
      if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &set);
    }
    if (CPU_COUNT(&set) > 0) sets.push_back(set);
  }
  return sets;
}

std::vector<Chiplet> discover(void* library, const cpu_set_t& allowed) {
  hwloc_topology_t raw = nullptr;
  if (SHUNT_HWLOC(hwloc_topology_init)(&raw) != 0) return {};
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology(
      raw, SHUNT_HWLOC(hwloc_topology_destroy));
  SHUNT_HWLOC(hwloc_topology_set_all_types_filter)(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const hwloc_obj_type_t type : {HWLOC_OBJ_L3CACHE, HWLOC_OBJ_CORE}) {
    SHUNT_HWLOC(hwloc_topology_set_type_filter)(raw, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  // Otherwise hwloc moves the calling thread to each CPU in turn.
  if (SHUNT_HWLOC(hwloc_topology_set_flags)(raw, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
      SHUNT_HWLOC(hwloc_topology_load)(raw) != 0) {
    return {};
  }
  const std::vector<cpu_set_t> cores = cpu_sets(library, raw, HWLOC_OBJ_CORE, allowed);
  std::vector<Chiplet> chiplets;
  for (const cpu_set_t& cpus : cpu_sets(library, raw, HWLOC_OBJ_L3CACHE, allowed)) {
    Chiplet& chiplet = chiplets.emplace_back(Chiplet{cpus});
    for (const cpu_set_t& core : cores) {
      cpu_set_t both;
      CPU_AND(&both, &core, &cpus);
      chiplet.cores += CPU_COUNT(&both) > 0 ? 1 : 0;
    }
  }
  return chiplets;
}

}  // namespace

std::vector<Chiplet> find_chiplets(const cpu_set_t& allowed) {
  const Opened hwloc = open_private({"libhwloc.so.15"});
  if (hwloc.handle == nullptr)
    log(LogLevel::info, "threads are not bound to chiplets: %s", hwloc.problem.c_str());
  std::vector<Chiplet> chiplets =
      hwloc.handle != nullptr ? discover(hwloc.handle, allowed) : std::vector<Chiplet>{};
  if (chiplets.empty()) chiplets.push_back({allowed, CPU_COUNT(&allowed)});
  return chiplets;
}

std::vector<size_t> seating_order(const std::vector<Chiplet>& chiplets, size_t home) {
  std::vector<size_t> seats;
  for (const bool whole_cores : {true, false}) {
    for (size_t step = 0; step < chiplets.size(); ++step) {
      const size_t index = (home + step) % chiplets.size();
      const Chiplet& chiplet = chiplets[index];
      seats.insert(seats.end(), whole_cores ? chiplet.cores : CPU_COUNT(&chiplet.cpus) - chiplet.cores,
                   index);
    }
  }
  return seats;
}

}  // namespace shunt
