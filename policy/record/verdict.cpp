#include "policy/record/verdict.hpp"

#include <algorithm>
#include <cmath>

#include "policy/record/figures.hpp"
#include "policy/record/text_table.hpp"

namespace shunt::display {
namespace {

// Below this share, even a BLAS of twice the speed gains less than a tenth.
constexpr double small_share = 0.15;
// Above this one, the bound would be set by the error of sampling.
constexpr double whole_share = 0.99;

void increase(std::optional<double>& sum, std::optional<double> part) {
  if (part) sum = sum.value_or(0) + *part;
}

std::string share_sentence(const Totals& totals) {
  double share = totals.share();
  std::string text = percent(share) + " of this run is linear algebra";
  // The other ranks wait for this one, so the mean would understate what can be gained.
  if (totals.ranks > 1 && totals.ranks == totals.processes) {
    share = ratio(totals.busiest_waited, totals.busiest_wall).value_or(0);
    text += " (" + percent(share) + " on its busiest rank)";
  }
  if (share > whole_share) return text + ": it is as fast as its BLAS.";
  const std::string bound = factor(1 / (1 - share));
  if (share < small_share) return text + ": little to gain, at most " + bound + " from any BLAS.";
  return text + ": no BLAS could make it more than " + bound + " as fast.";
}

std::string saving_sentence(const Totals& totals) {
  if (!totals.measured && !totals.estimated) {
    if (totals.not_compared) return "The time saved is not known: no call was compared with the host.";
    if (totals.only_recording == totals.processes)
      return "Nothing was changed: SHUNT_POLICY=host only records.";
    return "Nothing was saved: the host ran every call.";
  }
  std::vector<std::string> parts;
  const auto add_part = [&](const std::string& kind, std::optional<double> seconds) {
    if (seconds) parts.push_back(kind + (*seconds < 0 ? " loss " : " gain ") + duration(std::abs(*seconds)));
  };
  add_part("measured", totals.measured);
  add_part("estimated", totals.estimated);
  const double net = totals.net_saved_seconds();
  return (net < 0 ? "Shunt lost " : "Shunt saved ") + duration(std::abs(net)) + " against the host" +
         (totals.own ? ", after its own cost: " : ": ") + listed(parts) + ".";
}

std::string cost_sentence(const Totals& totals) {
  std::string text;
  if (totals.own) {
    const std::optional<double> share = ratio(*totals.own, totals.wall);
    text = "Shunt's own cost was " + duration(*totals.own) +
           (share ? ", " + percent(std::min(*share, 1.0)) + " of the run." : ".");
  }
  if (totals.cpu)
    text += (text.empty() ? "The run used " : " The run used ") + decimal(*totals.cpu, 3) + " CPU seconds.";
  return text;
}

std::string snapshot_sentence(const Totals& totals) {
  if (totals.processes == 1) return "This is a snapshot: the process was still running, or was killed.";
  return "This is a snapshot: " + std::to_string(totals.snapshots) + " of the processes " +
         (totals.snapshots == 1 ? "was still running, or was killed."
                                : "were still running, or were killed.");
}

}  // namespace

void Totals::add(const Report& report) {
  double in_rows = 0;
  for (const ReportRow& row : report.rows) {
    calls = sum_of_counts(calls, row.calls);
    if (!row.nested) in_rows += row.seconds;
    if (row.host) {
      increase(row.host->is_measured ? measured : estimated, row.host->seconds - row.seconds);
    } else if (std::ranges::any_of(row.plans, [](const PlanUse& use) { return use.backend != "host"; })) {
      increase(not_compared, row.seconds);
    }
  }
  const bool is_by_thread = report.calling_threads > 1 && report.busiest_thread_seconds;
  if (is_by_thread) calling_threads = std::max(calling_threads, report.calling_threads);
  is_capped = is_capped || (!is_by_thread && in_rows > report.wall_seconds);
  const double in_turn =
      std::min(is_by_thread ? *report.busiest_thread_seconds : in_rows, report.wall_seconds);
  if (in_turn >= busiest_waited) {
    busiest_waited = in_turn;
    busiest_wall = report.wall_seconds;
  }
  ++processes;
  ranks += report.rank ? 1 : 0;
  snapshots += report.is_snapshot ? 1 : 0;
  only_recording += report.policy == "host" ? 1 : 0;
  wall += report.wall_seconds;
  longest_wall = std::max(longest_wall, report.wall_seconds);
  algebra += in_rows;
  waited += in_turn;
  increase(cpu, report.cpu_seconds);
  increase(own, report.own_seconds);
}

double Totals::share() const { return ratio(waited, wall).value_or(0); }

std::string headline(const Report& report, const Totals& totals) {
  return "Shunt: " + (report.program.empty() ? "the program" : report.program) + " made " +
         counted(totals.calls, "call") + " in " + counted(report.rows.size(), "shape") + ": " +
         decimal(totals.algebra, 3) + " s of linear algebra in " + decimal(totals.wall, 3) + " s";
}

std::vector<std::string> verdict(const Report& report, const Totals& totals) {
  std::vector<std::string> lines{share_sentence(totals)};
  if (totals.calling_threads > 1) {
    lines.push_back("That is the share of the busiest of " + std::to_string(totals.calling_threads) +
                    " calling threads. Other times are summed over the threads.");
  }
  if (totals.is_capped)
    lines.emplace_back(
        "The share is capped: the calls' times, summed over threads or sampled, exceed the run's.");
  lines.push_back(saving_sentence(totals));
  if (totals.not_compared && (totals.measured || totals.estimated))
    lines.push_back("Calls of " + duration(*totals.not_compared) + " by Shunt's plans were not compared.");
  if (totals.own || totals.cpu) lines.push_back(cost_sentence(totals));
  if (totals.processes > 1) {
    lines.push_back("Times are summed over " + counted(totals.processes, "process") +
                    ". The longest ran for " + duration(totals.longest_wall) + ".");
  }
  if (totals.snapshots > 0) lines.push_back(snapshot_sentence(totals));
  if (report.checked_calls > 0) {
    lines.push_back(counted(report.checked_calls, "call") + " checked against the host; " +
                    (report.retired.empty() ? "all agreed" : "retired: " + listed(report.retired)) + ".");
  }
  return lines;
}

}  // namespace shunt::display
