#include "tools/report/balance.hpp"

#include <fmt/format.h>

#include <set>

#include "policy/record/figures.hpp"

namespace shunt::tools {
namespace {

double algebra_of(const ProcessSummary& process) { return process.totals.algebra; }

std::optional<double> over_mean(const ProcessSummary& process, const MergedRun& run) {
  return display::ratio(algebra_of(process) * static_cast<double>(run.processes.size()), run.totals.algebra);
}

// A folder keeps the files of earlier jobs, unless a later one had the same names. The ranks of one job may
// each be a run of their own, so different runs alone prove nothing.
std::string sign_of_several_jobs(const std::vector<ProcessSummary>& by_rank) {
  const auto name = [](const ProcessSummary& process) {
    return std::filesystem::path(process.file).filename().string();
  };
  const auto twin = std::ranges::adjacent_find(
      by_rank, [](const auto& a, const auto& b) { return a.rank && a.rank == b.rank && a.run != b.run; });
  if (twin != by_rank.end())
    return fmt::format("{} and {} are both rank {}", name(twin[0]), name(twin[1]), *twin->rank);

  const ProcessSummary& oldest = *std::ranges::min_element(by_rank, {}, &ProcessSummary::written);
  constexpr double slack_seconds = 2;  // for coarse file times, and for copying
  for (const ProcessSummary& process : by_rank) {
    const std::chrono::duration<double> later = process.written - oldest.written;
    if (process.run != oldest.run && later.count() > process.totals.wall + slack_seconds)
      return fmt::format("{} was written before the process of {} started", name(oldest), name(process));
  }
  return {};
}

}  // namespace

std::string process_name(const ProcessSummary& process) {
  if (process.rank) return fmt::format("rank {}", *process.rank);
  return process.pid != 0 ? fmt::format("process {}", process.pid) : process.file;
}

std::vector<std::string> verdict_of_run(const MergedRun& run) {
  using namespace display;
  std::vector<std::string> lines = verdict(run.report, run.totals);
  if (run.processes.size() < 2) return lines;
  if (const std::string sign = sign_of_several_jobs(run.processes); !sign.empty())
    lines.push_back(fmt::format("These files may be of different jobs: {}.", sign));
  const ProcessSummary& most = *std::ranges::max_element(run.processes, {}, algebra_of);
  const ProcessSummary& least = *std::ranges::min_element(run.processes, {}, algebra_of);
  if (const std::optional<double> imbalance = over_mean(most, run)) {
    lines.push_back(fmt::format(
        "Imbalance: {} is slowest, with {} of linear algebra, {} the mean; {} has {}.", process_name(most),
        duration(algebra_of(most)), factor(imbalance), process_name(least), duration(algebra_of(least))));
  }
  std::set<int64_t> ranks;
  for (const ProcessSummary& process : run.processes) {
    if (process.rank) ranks.insert(*process.rank);
  }
  if (const int64_t missing = ranks.empty() ? 0 : *ranks.rbegin() + 1 - std::ssize(ranks); missing > 0) {
    lines.push_back(
        fmt::format("There is no report from {} below rank {}. A rank that makes no call writes none.",
                    counted(missing, "rank"), *ranks.rbegin()));
  }
  return lines;
}

display::TextTable process_table(const MergedRun& run, size_t most_rows) {
  using namespace display;
  TextTable table{{numbers("rank"),
                   numbers("pid"),
                   {"program"},
                   {"machine"},
                   numbers("calls"),
                   numbers("linear algebra"),
                   numbers("of mean"),
                   numbers("share"),
                   numbers("wall"),
                   numbers("CPU"),
                   {"state"},
                   {"file"}}};
  if (run.processes.size() < 2) return table;
  std::vector<ProcessSummary> processes = run.processes;
  std::ranges::stable_sort(processes, std::greater{}, algebra_of);
  const auto varies = [&](std::string ProcessSummary::*name) {
    return std::ranges::any_of(processes,
                               [&](const auto& other) { return other.*name != processes[0].*name; });
  };
  const bool has_programs = varies(&ProcessSummary::program);
  const bool has_machines = varies(&ProcessSummary::machine);
  processes.resize(table.limit(processes.size(), most_rows, "less busy process"));
  for (const ProcessSummary& process : processes) {
    const Totals& totals = process.totals;
    table.rows.push_back({process.rank ? std::to_string(*process.rank) : "",
                          process.pid != 0 ? std::to_string(process.pid) : "",
                          has_programs ? process.program : "", has_machines ? process.machine : "",
                          std::to_string(totals.calls), decimal(totals.algebra, 3),
                          factor(over_mean(process, run)), percent(totals.share()), decimal(totals.wall, 3),
                          totals.cpu ? decimal(*totals.cpu, 3) : "", totals.snapshots > 0 ? "snapshot" : "",
                          std::filesystem::path(process.file).filename()});
  }
  table.drop_empty_columns();
  return table;
}

}  // namespace shunt::tools
