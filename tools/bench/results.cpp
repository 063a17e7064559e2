#include "tools/bench/results.hpp"

#include <fmt/format.h>

#include "tools/bench/progress.hpp"
#include "tools/bench/protocol.hpp"
#include "tools/bench/shape.hpp"

namespace shunt::tools {
namespace {

// Shunt's share of whichever ceiling is nearer.
std::string format_share(const Ceiling& ceiling, const Score& score) {
  if (!score.call_ns) return "-";
  return fmt::format("{:.0f}% {}", 100 * std::max(ceiling.arithmetic_ns, ceiling.reading_ns) / *score.call_ns,
                     ceiling.arithmetic_ns > ceiling.reading_ns ? "flops" : "bytes");
}

std::optional<double> speed_up_over_fastest(const std::vector<Score>& scores) {
  std::optional<double> least;
  for (size_t peer = 1; peer < scores.size(); ++peer) {
    const std::optional<double> ratio = speed_up(scores, peer);
    if (ratio && (!least || *ratio < *least)) least = ratio;
  }
  return least;
}

std::string most_used_plan(const Report& report, const Call& call) {
  Shape shape = shape_of(call);
  if (is_partial(call)) shape.k = 0;  // a report does not show it
  const auto row = std::ranges::find_if(report.rows, [&](const ReportRow& row) {
    return !row.nested && row.routine == call.routine->name && row.shape == shape &&
           row.flags == flags_of(call) && !row.plans.empty();
  });
  return row == report.rows.end() ? "?" : describe_most_used_plan(*row);
}

template <class Ratio>
std::string summary(const Results& results, const std::string& peer, Ratio ratio_of) {
  Tally ratios;
  for (size_t shape = 0; shape < results.shapes.size(); ++shape) {
    if (const std::optional<double> ratio = ratio_of(results.scores[shape]))
      ratios.add(*ratio, shape_line(results.shapes[shape]));
  }
  return format_mean("against " + peer, ratios, "shape", ratios.least) + "\n";
}

}  // namespace

Results race_at(const std::vector<Call>& shapes, const std::vector<Contestant>& contestants, Pace pace,
                const Variation& variation, double peak_flops_per_ns) {
  Results results{.names = {}, .shapes = shapes, .scores = {}};
  for (const Contestant& contestant : contestants) results.names.push_back(contestant.name);
  Race race(contestants, pace);
  for (const Call& shape : shapes) {
    show_progress(fmt::format("{}/{} {}", results.scores.size() + 1, shapes.size(), shape_line(shape)));
    const std::vector<Score>& scores = results.scores.emplace_back(race.run(shape, variation));
    for (size_t i = 0; i < scores.size(); ++i) {
      if (!scores[i].fault.empty())
        results.faults.push_back(
            fmt::format("{}, {}: {}", results.names[i], shape_line(shape), scores[i].fault));
    }
    if (peak_flops_per_ns > 0) results.ceilings.push_back(measure_ceiling(shape, peak_flops_per_ns));
  }
  show_progress("");
  std::ranges::copy(race.finish(), std::back_inserter(results.faults));
  return results;
}

std::string format_time(double time_ns) {
  double time = time_ns;
  for (const char* unit : {"ns", "us", "ms"}) {
    if (time < 999.5) return fmt::format("{:.{}f} {}", time, time < 9.995 ? 2 : time < 99.95 ? 1 : 0, unit);
    time /= 1000;
  }
  return fmt::format("{:.2f} s", time);
}

std::string format_score(const Score& score) {
  if (score.call_ns) return format_time(*score.call_ns);
  return score.fault.empty() ? "absent" : score.fault.starts_with(protocol::wrong) ? "WRONG" : "FAILED";
}

std::string describe_most_used_plan(const ReportRow& row) {
  const PlanUse& plan = *std::ranges::max_element(row.plans, {}, &PlanUse::calls);
  const double share = static_cast<double>(plan.calls) / static_cast<double>(row.calls);
  return describe(plan) + (share < 0.9 ? fmt::format(" ({:.0f}%)", 100 * share) : "");
}

std::optional<double> speed_up(const std::vector<Score>& scores, size_t peer) {
  if (!scores.front().call_ns || !scores[peer].call_ns) return std::nullopt;
  return *scores[peer].call_ns / *scores.front().call_ns;
}

std::string format_mean(const std::string& title, const Tally& ratios, const char* noun,
                        const Tally::Figure& worst) {
  if (ratios.count == 0) return fmt::format("{}: no {} to compare", title, noun);
  return fmt::format("{}: geometric mean {:.3f}x over {} {}{}, worst {:.2f}x ({})", title,
                     ratios.geometric_mean(), ratios.count, noun, ratios.count == 1 ? "" : "s", worst.value,
                     worst.name);
}

std::string format_results(const Results& results, const std::optional<Report>& report) {
  constexpr std::string_view shape_columns = "{:<7} {:<5} {:>8} {:>6} {:>6} {:>9}";
  const auto peer_columns = [&](size_t peer, const std::string& time, const std::string& ratio) {
    return fmt::format("  {:>{}} {:>7}", time, std::max<size_t>(results.names[peer].size(), 9), ratio);
  };
  const size_t count = results.names.size();
  std::string table = fmt::format(shape_columns, "routine", "flags", "m", "n", "k", results.names.front());
  for (size_t peer = 1; peer < count; ++peer) table += peer_columns(peer, results.names[peer], "ratio");
  if (!results.ceilings.empty()) table += fmt::format("  {:>10}", "of ceiling");
  table += report ? "  plan\n" : "\n";

  for (size_t shape = 0; shape < results.shapes.size(); ++shape) {
    const Call& call = results.shapes[shape];
    const std::vector<Score>& scores = results.scores[shape];
    const std::string flags = flags_of(call);
    const auto [m, n, k] = shape_of(call);
    table += fmt::format(shape_columns, call.routine->name, flags.empty() ? "-" : flags, m, n, k,
                         format_score(scores.front()));
    for (size_t peer = 1; peer < count; ++peer) {
      const std::optional<double> ratio = speed_up(scores, peer);
      table += peer_columns(peer, format_score(scores[peer]), ratio ? fmt::format("{:.2f}x", *ratio) : "-");
    }
    if (!results.ceilings.empty())
      table += fmt::format("  {:>10}", format_share(results.ceilings[shape], scores.front()));
    table += report ? "  " + most_used_plan(*report, call) + "\n" : "\n";
  }

  table += "\nA ratio is the peer's time over Shunt's: above 1, Shunt is faster.\n";
  for (size_t peer = 1; peer < count; ++peer) {
    table +=
        summary(results, results.names[peer], [&](const auto& scores) { return speed_up(scores, peer); });
  }
  if (count > 2) table += summary(results, "the fastest peer at each shape", speed_up_over_fastest);
  return table;
}

}  // namespace shunt::tools
