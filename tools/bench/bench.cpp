#include "tools/bench/bench.hpp"

#include <utility>

#include "tools/bench/chart.hpp"
#include "tools/bench/crowds.hpp"
#include "tools/bench/overhead.hpp"
#include "tools/bench/picking.hpp"
#include "tools/bench/programs/programs.hpp"
#include "tools/bench/results.hpp"
#include "tools/bench/scratch_report.hpp"
#include "tools/bench/shape.hpp"
#include "tools/bench/shape_list.hpp"
#include "tools/bench/sparse/sparse.hpp"
#include "tools/command/output.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

std::vector<Call> chosen_shapes(const BenchOptions& options) {
  std::vector<std::string> lists = options.lists;
  const char* own_list = options.deferred  ? "share/shunt/small-calls.txt"
                         : options.batches ? "share/shunt/batches.txt"
                                           : "share/shunt/shapes.txt";
  if (lists.empty()) lists.push_back(installed_file(own_list));
  std::vector<Call> shapes;
  for (const std::string& list : lists) std::ranges::copy(read_shape_list(list), std::back_inserter(shapes));
  keep_named(
      shapes, [](const Call& shape) { return shape.routine->name; }, options.routines, "--routine",
      "no shape of the list");
  for (const Call& shape : shapes) require_room(shape, options.variation.pad);
  return shapes;
}

std::string describe(const Variation& variation) {
  if (variation == Variation{}) return "";
  return fmt::format(" Padding {}, alpha {}, beta {}.", variation.pad, variation.alpha, variation.beta);
}

int race_shapes(const BenchOptions& options) {
  const std::vector<Call> shapes = chosen_shapes(options);
  std::vector<Contestant> contestants = find_peers(options.peers);
  const ScratchReport report;
  Environment settings = shunt_settings(options.settings);
  const std::string destination = std::exchange(settings["SHUNT_REPORT"], report.setting());
  contestants.insert(contestants.begin(), shunt_over(contestants.front(), settings));

  const double peak = options.ceiling ? measure_peak_flops_per_ns() : 0;
  Results results = race_at(shapes, contestants, options.pace, options.variation, peak);
  if (results.faults.empty() && !report.written()) results.faults.emplace_back(ScratchReport::not_written);

  fmt::print("Time of one call, as the median of {} turns of {} ms. Shunt's host is {}.{}\n\n{}",
             options.pace.rounds, options.pace.turn_ms, results.names[1], describe(options.variation),
             format_results(results, report.written() ? report.read() : Report{}));
  if (options.ceiling) fmt::print("The peak is {:.0f} GFLOP/s in double precision.\n", peak);
  for (const std::string& fault : results.faults) complain(fault);
  if (!destination.empty() && report.written()) report.deliver(destination);
  if (!options.chart.empty()) save_as(options.chart, writer_of(format_chart(results)));
  return results.faults.empty() ? 0 : failure_status;
}

}  // namespace

int bench(const BenchOptions& options) {
  if (options.sparse) return race_sparse(options);
  if (options.programs) return programs::race_programs(options);
  if (!options.parts.empty()) throw UsageError("--parts requires --sparse or --programs");
  if (options.deferred || options.batches) return race_crowds(options, chosen_shapes(options));
  if (!options.overhead) return race_shapes(options);
  const std::vector<Contestant> peers = find_peers(options.peers);
  if (peers.size() > 1) throw UsageError("--overhead takes one library in --against");
  print_overhead(peers.front(), shunt_settings(options.settings), options.pace);
  return 0;
}

}  // namespace shunt::tools
