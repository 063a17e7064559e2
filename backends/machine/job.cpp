#include "backends/machine/job.hpp"

#include <sched.h>
#include <unistd.h>

#include <algorithm>

#include "backends/machine/budget.hpp"
#include "backends/system/file.hpp"
#include "backends/system/text.hpp"

namespace shunt {
namespace {

// Version 2 keeps "QUOTA PERIOD" in one file, and version 1 has a file for each.
std::optional<int> quota_in(const std::string& folder) {
  constexpr size_t line_bytes = 64;
  std::string line = read_start(folder + "/cpu.max", line_bytes);
  if (line.empty()) {
    line = read_start(folder + "/cpu.cfs_quota_us", line_bytes) + " " +
           read_start(folder + "/cpu.cfs_period_us", line_bytes);
  }
  const auto words = split_items(line, ' ');
  if (words.size() != 2) return std::nullopt;
  const int64_t quota_us = leading_number(words[0]).value_or(0);
  const int64_t period_us = leading_number(words[1]).value_or(0);
  if (quota_us <= 0 || period_us <= 0) return std::nullopt;
  return static_cast<int>(std::clamp<int64_t>(quota_us / period_us, 1, most_threads));
}

}  // namespace

std::optional<int> cgroup_cores(const std::string& root) {
  std::optional<int> least;
  const std::string memberships = read_start(root + "/proc/self/cgroup", 8192);
  for (const std::string_view line : split_items(memberships, '\n')) {  // "ID:CONTROLLERS:PATH"
    const size_t first = line.find(':');
    const size_t second = line.find(':', first + 1);
    if (second == std::string_view::npos) continue;
    const auto controllers = split_items(line.substr(first + 1, second - first - 1), ',');
    if (!controllers.empty() && std::ranges::find(controllers, "cpu") == controllers.end()) continue;
    std::string folder = root + (controllers.empty() ? "/sys/fs/cgroup" : "/sys/fs/cgroup/cpu");
    const auto consider = [&] {
      if (const std::optional<int> cores = quota_in(folder)) least = std::min(least.value_or(*cores), *cores);
    };
    consider();
    for (const std::string_view part : split_items(line.substr(second + 1), '/')) {
      folder.append("/").append(part);
      consider();
    }
  }
  return least;
}

CoreLimits core_limits() {
  cpu_set_t mask;
  if (sched_getaffinity(getpid(), sizeof mask, &mask) != 0) return {};
  CoreLimits limits{.affinity = CPU_COUNT(&mask), .quota = cgroup_cores("")};
  const int local_ranks = mpi_place().local_ranks;
  if (local_ranks > 1) {
    // A bound rank's mask is already its share. Unbound ranks divide their launcher's mask.
    cpu_set_t launcher;
    const int shared = sched_getaffinity(getppid(), sizeof launcher, &launcher) == 0 ? CPU_COUNT(&launcher)
                                                                                     : limits.affinity;
    limits.rank_share = std::max(std::min(shared, limits.quota.value_or(most_threads)) / local_ranks, 1);
  }
  return limits;
}

int usable_cores() { return core_limits().least(); }

}  // namespace shunt
