// The results of a race at a list of shapes, and their table.
#pragma once

#include <string>
#include <vector>

#include "policy/record/report.hpp"
#include "tools/bench/ceiling.hpp"
#include "tools/bench/race.hpp"
#include "tools/bench/tally.hpp"

namespace shunt::tools {

// Shunt is the first contestant, and the others are its peers.
struct Results {
  std::vector<std::string> names;
  std::vector<Call> shapes;
  std::vector<std::vector<Score>> scores;  // by shape, then by contestant
  std::vector<Ceiling> ceilings{};         // by shape, if they were asked for
  std::vector<std::string> faults{};       // a line for each wrong result or crash
};

// With a `peak_flops_per_ns`, it measures each shape's ceiling after its race.
Results race_at(const std::vector<Call>& shapes, const std::vector<Contestant>& contestants, Pace pace,
                const Variation& variation, double peak_flops_per_ns = 0);

std::string format_time(double time_ns);

// The time, or a word for why there is none.
std::string format_score(const Score& score);

// With its share of the calls, where others took a tenth or more. The row has plans.
std::string describe_most_used_plan(const ReportRow& row);

// The peer's time over Shunt's, if both have one.
std::optional<double> speed_up(const std::vector<Score>& scores, size_t peer);

// Such as "TITLE: geometric mean 1.200x over 7 NOUNs, worst 0.90x (NAME)".
std::string format_mean(const std::string& title, const Tally& ratios, const char* noun,
                        const Tally::Figure& worst);

// A line for each shape, then the means. With Shunt's `report`, it shows the plans.
std::string format_results(const Results& results, const std::optional<Report>& report = {});

}  // namespace shunt::tools
