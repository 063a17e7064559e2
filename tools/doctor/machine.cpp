// The processor, its chiplets, and how much of it Shunt may use.
#include <sched.h>

#include "backends/library/chiplets.hpp"
#include "backends/library/private_space.hpp"
#include "backends/machine/asked_threads.hpp"
#include "backends/machine/budget.hpp"
#include "backends/machine/processor.hpp"
#include "backends/machine/topology.hpp"
#include "backends/system/file.hpp"
#include "backends/system/text.hpp"
#include "tools/doctor/apart.hpp"
#include "tools/doctor/checks.hpp"

namespace shunt::tools {
namespace {

// Arm's kernels give none.
std::string model_name() {
  const std::string first_cpu = read_start("/proc/cpuinfo", 1024);
  for (const std::string_view line : split_items(first_cpu, '\n')) {
    if (line.starts_with("model name")) return std::string(trimmed(line.substr(line.find(':') + 1))) + ", ";
  }
  return {};
}

// As taskset writes them: "0-3,8".
std::string cpu_list(const cpu_set_t& cpus) {
  std::vector<std::string> runs;
  for (int cpu = 0; cpu < CPU_SETSIZE; ++cpu) {
    if (!CPU_ISSET(cpu, &cpus)) continue;
    const int first = cpu;
    while (CPU_ISSET(cpu + 1, &cpus)) ++cpu;
    runs.push_back(first == cpu ? std::to_string(cpu) : fmt::format("{}-{}", first, cpu));
  }
  return fmt::format("{}", fmt::join(runs, ","));
}

Answer describe_chiplets() {
  cpu_set_t allowed{};
  sched_getaffinity(0, sizeof allowed, &allowed);
  if (const Opened hwloc = open_private({"libhwloc.so.15"}); hwloc.handle == nullptr)
    return {fmt::format("unknown, so threads are not bound: {} (install libhwloc15)", hwloc.problem)};
  const std::vector<Chiplet> chiplets = find_chiplets(allowed);
  Answer lines{fmt::format("{} L3 domain{} within the affinity mask", chiplets.size(),
                           chiplets.size() == 1 ? "" : "s")};
  for (const Chiplet& chiplet : chiplets) {
    lines.push_back(fmt::format("{} core{} on CPUs {}, package {}, NUMA node {}", chiplet.cores,
                                chiplet.cores == 1 ? "" : "s", cpu_list(chiplet.cpus), chiplet.package,
                                chiplet.node));
  }
  return lines;
}

struct Limit {
  std::string source;
  int threads;
};

// A host that keeps a count reads only its own variables, and the engine goes by that count.
Limit asked_of_blas(const HostFacts& host) {
  const int asked = host.threads > 0 ? host.threads : threads_asked_by_environment();
  for (const char* name : thread_count_variables) {
    if (count_from_environment(name) == asked) return {name, asked};
  }
  return {"the host's own count", asked};
}

}  // namespace

void check_processor(Sheet& sheet) {
  const Processor& processor = this_processor();
  const auto [first, second, third] = processor.cache_bytes;
  sheet.note("Processor", fmt::format("{}{}, caches of {} KiB, {} KiB and {} MiB", model_name(),
                                      label_of(processor), first >> 10, second >> 10, third >> 20));
  const Errand chiplets = run_apart(describe_chiplets);
  for (const std::string& line : chiplets.answer) sheet.note("Chiplets", line);
  if (chiplets.answer.empty()) sheet.problem("Chiplets", "hwloc failed: " + chiplets.failure());
}

void check_threads(Sheet& sheet, const Settings& settings, const HostFacts& host) {
  const CoreLimits cores = core_limits();
  const Limit asked = asked_of_blas(host);
  const int budget = thread_budget(settings.threads, asked.threads, cores.least());
  // Of those that allow as many, the first is named as the source.
  std::vector<Limit> limits{
      {"SHUNT_THREADS", settings.threads},
      {"the affinity mask", cores.affinity},
      {"the cgroup's quota", cores.quota.value_or(0)},
      {fmt::format("this MPI rank's share among {}", mpi_place().local_ranks), cores.rank_share.value_or(0)},
      asked};
  std::erase_if(limits, [](const Limit& limit) { return limit.threads == 0; });
  const auto source = std::ranges::find(limits, budget, &Limit::threads);
  sheet.note("Threads", fmt::format("{}, set by {}", budget, source->source));
  limits.erase(source);
  for (const Limit& limit : limits)
    sheet.note("Threads", fmt::format("{} {} {}", limit.source,
                                      settings.threads > 0 ? "would allow" : "allows", limit.threads));
  if (settings.threads > cores.least()) sheet.note("Threads", "more threads than cores is usually slower");
}

}  // namespace shunt::tools
