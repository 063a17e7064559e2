#include "tools/bench/programs/entry.hpp"

#include "backends/system/text.hpp"
#include "policy/record/verdict.hpp"
#include "policy/settings/paths.hpp"
#include "tools/bench/median.hpp"
#include "tools/bench/programs/child.hpp"
#include "tools/bench/protocol.hpp"
#include "tools/command/scratch_folder.hpp"
#include "tools/report/read.hpp"

namespace shunt::tools::programs {
namespace {

namespace fs = std::filesystem;

// A process that was killed while it wrote leaves a file with another ending.
display::Totals totals_in(const fs::path& folder) {
  display::Totals totals;
  for (const fs::path& file : fs::directory_iterator(folder)) {
    if (file.extension() == ".json") totals.add(read_report(file));
  }
  return totals;
}

bool is_installed(const std::string& package) {
  constexpr int timeout_s = 60;
  const HeldSignals signals;
  const ScratchFolder scratch;
  const Child query{{"dpkg-query", "--show", "--showformat=${db:Status-Status}\n", "--", package},
                    {},
                    scratch.path(),
                    timeout_s};
  const std::string statuses = run_child(query, signals).output;
  return std::ranges::count(split_items(statuses, '\n'), "installed") > 0;
}

}  // namespace

void Entry::run(const Workload& workload, int timeout_s) {
  const HeldSignals signals;
  const ScratchFolder scratch;
  Child child{workload.command, way.environment, scratch.path(), timeout_s};
  child.environment.try_emplace("SHUNT_CACHE", scratch.path() / "cache");
  child.environment["SHUNT_REPORT"] =
      way.has_report ? literal_report_path(scratch.path().string()) + "/%p.json" : "";

  const Ending ending = run_child(child, signals);
  const display::Totals totals = totals_in(scratch.path());
  if (!ending.fault.empty()) {
    fault = ending.fault;
  } else if (const std::string wrong = fault_in_result(workload, ending.output); !wrong.empty()) {
    fault = fmt::format("{}: {}", protocol::wrong, wrong);
  } else if (way.has_report && totals.calls == 0) {
    fault = "no call reached Shunt, so it did not take part (see `shunt doctor`)";
  }
  runs.push_back({ending.wall_ns, ending.cpu_ns, ending.peak_bytes, totals.algebra * 1e9,
                  totals.busiest_waited * 1e9 / ending.wall_ns});
}

std::optional<double> Entry::median_of(double Figures::*figure) const {
  if (!fault.empty() || runs.empty()) return std::nullopt;
  std::vector<double> values(runs.size());
  std::ranges::transform(runs, values.begin(), figure);
  return median(values);
}

std::vector<std::string> missing_packages(const Workload& workload) {
  std::vector<std::string> missing = workload.packages;
  std::erase_if(missing, is_installed);
  return missing;
}

}  // namespace shunt::tools::programs
