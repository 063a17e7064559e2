#include "backends/machine/topology.hpp"

#include <hwloc.h>

#include <algorithm>
#include <memory>

#include "backends/system/loader.hpp"

namespace shunt {
namespace {

#define SHUNT_HWLOC(function) reinterpret_cast<decltype(&(function))>(symbol_from(library, #function))

struct Part {
  hwloc_obj_t object;
  cpu_set_t cpus;
};

std::vector<Part> parts(void* library, hwloc_topology_t topology, hwloc_obj_type_t type,
                        const cpu_set_t& allowed) {
  std::vector<Part> found;
  const auto next_bit = SHUNT_HWLOC(hwloc_bitmap_next);
  const int depth = SHUNT_HWLOC(hwloc_get_type_depth)(topology, type);
  for (hwloc_obj_t object = SHUNT_HWLOC(hwloc_get_obj_by_depth)(topology, depth, 0); object != nullptr;
       object = object->next_cousin) {
    cpu_set_t set{};
    for (int cpu = next_bit(object->cpuset, -1); cpu >= 0; cpu = next_bit(object->cpuset, cpu)) {
      if (CPU_ISSET(cpu, &allowed)) CPU_SET(cpu, &set);
    }
    if (CPU_COUNT(&set) > 0) found.push_back({object, set});
  }
  return found;
}

bool overlaps(const Part& part, const cpu_set_t& cpus) {
  cpu_set_t both;
  CPU_AND(&both, &part.cpus, &cpus);
  return CPU_COUNT(&both) > 0;
}

// The smallest counts, since a node of memory alone spans the CPUs of several others.
int index_around(const std::vector<Part>& candidates, const cpu_set_t& cpus) {
  const Part* best = nullptr;
  for (const Part& part : candidates) {
    if (overlaps(part, cpus) && (best == nullptr || CPU_COUNT(&part.cpus) < CPU_COUNT(&best->cpus)))
      best = &part;
  }
  return best != nullptr ? static_cast<int>(best->object->logical_index) : 0;
}

void add_latencies(void* library, hwloc_topology_t topology, std::vector<Chiplet>& chiplets) {
  hwloc_distances_s* matrix = nullptr;
  unsigned count = 1;
  const auto get = SHUNT_HWLOC(hwloc_distances_get_by_depth);
  if (get(topology, HWLOC_TYPE_DEPTH_NUMANODE, &count, &matrix, HWLOC_DISTANCES_KIND_MEANS_LATENCY, 0) != 0 ||
      count == 0) {
    return;
  }
  for (Chiplet& chiplet : chiplets) {
    for (unsigned from = 0; from < matrix->nbobjs; ++from) {
      if (static_cast<int>(matrix->objs[from]->logical_index) != chiplet.node) continue;
      for (unsigned to = 0; to < matrix->nbobjs; ++to) {
        const size_t node = matrix->objs[to]->logical_index;
        chiplet.latencies.resize(std::max(chiplet.latencies.size(), node + 1));
        chiplet.latencies[node] = static_cast<int>(matrix->values[from * matrix->nbobjs + to]);
      }
    }
  }
  SHUNT_HWLOC(hwloc_distances_release)(topology, matrix);
}

Distance distance_between(const Chiplet& one, const Chiplet& other) {
  if (&one == &other) return Distance::none;
  if (one.package != other.package) return Distance::far;
  return one.node == other.node ? Distance::same_node : Distance::same_package;
}

// Equally near ones follow in a ring, so that thieves spread over their victims.
std::vector<size_t> by_distance(const std::vector<Chiplet>& chiplets, size_t from) {
  std::vector<size_t> order(chiplets.size());
  for (size_t step = 0; step < order.size(); ++step) order[step] = (from + step) % order.size();
  const Chiplet& origin = chiplets[order.front()];
  std::ranges::stable_sort(order, {}, [&](size_t index) {
    const size_t node = chiplets[index].node;
    return std::pair(distance_between(origin, chiplets[index]),
                     node < origin.latencies.size() ? origin.latencies[node] : 0);
  });
  return order;
}

}  // namespace

std::vector<Chiplet> l3_domains(void* library, const cpu_set_t& allowed) {
  hwloc_topology_t raw = nullptr;
  if (SHUNT_HWLOC(hwloc_topology_init)(&raw) != 0) return {};
  const std::unique_ptr<hwloc_topology, void (*)(hwloc_topology_t)> topology(
      raw, SHUNT_HWLOC(hwloc_topology_destroy));
  SHUNT_HWLOC(hwloc_topology_set_all_types_filter)(raw, HWLOC_TYPE_FILTER_KEEP_NONE);
  for (const hwloc_obj_type_t type : {HWLOC_OBJ_PACKAGE, HWLOC_OBJ_L3CACHE, HWLOC_OBJ_CORE}) {
    SHUNT_HWLOC(hwloc_topology_set_type_filter)(raw, type, HWLOC_TYPE_FILTER_KEEP_ALL);
  }
  // NUMA nodes within a package hang on groups.
  SHUNT_HWLOC(hwloc_topology_set_type_filter)(raw, HWLOC_OBJ_GROUP, HWLOC_TYPE_FILTER_KEEP_STRUCTURE);
  // Otherwise hwloc moves the calling thread to each CPU in turn.
  if (SHUNT_HWLOC(hwloc_topology_set_flags)(raw, HWLOC_TOPOLOGY_FLAG_DONT_CHANGE_BINDING) != 0 ||
      SHUNT_HWLOC(hwloc_topology_load)(raw) != 0) {
    return {};
  }
  const std::vector<Part> cores = parts(library, raw, HWLOC_OBJ_CORE, allowed);
  const std::vector<Part> nodes = parts(library, raw, HWLOC_OBJ_NUMANODE, allowed);
  const std::vector<Part> packages = parts(library, raw, HWLOC_OBJ_PACKAGE, allowed);
  std::vector<Chiplet> chiplets;
  for (const Part& cache : parts(library, raw, HWLOC_OBJ_L3CACHE, allowed)) {
    const auto count =
        std::ranges::count_if(cores, [&](const Part& core) { return overlaps(core, cache.cpus); });
    chiplets.push_back({cache.cpus, count > 0 ? static_cast<int>(count) : CPU_COUNT(&cache.cpus),
                        index_around(nodes, cache.cpus), index_around(packages, cache.cpus)});
  }
  add_latencies(library, raw, chiplets);
  return chiplets;
}

std::vector<size_t> seating_order(const std::vector<Chiplet>& chiplets, size_t home) {
  std::vector<size_t> seats;
  for (const bool whole_cores : {true, false}) {
    for (const size_t index : by_distance(chiplets, home)) {
      const Chiplet& chiplet = chiplets[index];
      seats.insert(seats.end(), whole_cores ? chiplet.cores : CPU_COUNT(&chiplet.cpus) - chiplet.cores,
                   index);
    }
  }
  return seats;
}

Seating::Seating(const std::vector<Chiplet>& chiplets, size_t home)
    : chiplets_(by_distance(chiplets, home)), home_cores_(chiplets[chiplets_.front()].cores) {
  const auto as_teams = [&](const std::vector<size_t>& indices) {
    std::vector<int> teams;
    teams.reserve(indices.size());
    for (const size_t index : indices)
      teams.push_back(static_cast<int>(std::ranges::find(chiplets_, index) - chiplets_.begin()));
    return teams;
  };
  teams_ = as_teams(seating_order(chiplets, home));
  for (const size_t index : chiplets_) {
    cores_ += chiplets[index].cores;
    neighbours_.push_back(as_teams(by_distance(chiplets, index)));
    for (const size_t other : chiplets_)
      distances_.push_back(distance_between(chiplets[index], chiplets[other]));
  }
}

}  // namespace shunt
