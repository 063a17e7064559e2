#include "tools/bench/crowds.hpp"

#include "backends/defer/footprint.hpp"
#include "tools/bench/protocol.hpp"
#include "tools/bench/results.hpp"
#include "tools/bench/shape.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

// A batch holds about 850 products.
constexpr double most_bytes_in_a_call = 1 << 20;

void require_fitting(const Call& shape, bool batches) {
  if (batches && !shape.is(op::gemm))
    throw Failure("--batches takes only gemm, and not {}", shape_line(shape));
  if (!can_wait(shape.operation())) throw Failure("a region does not queue {}", shape_line(shape));
  if (bytes_of(shape) > most_bytes_in_a_call)
    throw Failure("the operands of {} are above the limit of 1 MiB for many calls at once",
                  shape_line(shape));
}

Contestant taking(Contestant contestant, std::string name, std::initializer_list<std::string_view> way) {
  contestant.name = std::move(name);
  contestant.environment[protocol::way_variable] = fmt::format("{}", fmt::join(way, " "));
  return contestant;
}

// Prints the table, and says whether all results were right.
bool race(const std::string& title, const std::vector<Contestant>& contestants,
          const std::vector<Call>& shapes, const BenchOptions& options) {
  const Results results = race_at(shapes, contestants, options.pace, options.variation);
  fmt::print("\n{}\n{}", title, format_results(results));
  for (const std::string& fault : results.faults) complain(fault);
  return results.faults.empty();
}

}  // namespace

int race_crowds(const BenchOptions& options, const std::vector<Call>& shapes) {
  using namespace protocol;
  for (const Call& shape : shapes) require_fitting(shape, options.batches);
  const std::vector<Contestant> peers = find_peers(options.peers);
  if (options.deferred && peers.size() > 1) throw UsageError("--deferred takes one library in --against");
  const Contestant shunt = shunt_over(peers.front(), shunt_settings(options.settings));
  fmt::print("Time for each call, as the median of {} turns of {} ms. Shunt's host is {}.\n",
             options.pace.rounds, options.pace.turn_ms, peers.front().name);
  if (options.batches) {
    std::vector<Contestant> contestants{taking(shunt, "shunt", {uneven, batch}),
                                        taking(shunt, "shunt-loop", {uneven})};
    for (const Contestant& peer : peers) {
      contestants.push_back(taking(peer, peer.name, {uneven, batch}));
      contestants.push_back(taking(peer, peer.name + "-loop", {uneven}));
    }
    return race("Uneven batches, with sizes from 1 up to those shown", contestants, shapes, options)
               ? 0
               : failure_status;
  }
  const bool repeated =
      race("A region that repeats the one before, against the loop under Shunt",
           {taking(shunt, "region", {region}), taking(shunt, "loop", {loop})}, shapes, options);
  const bool fresh = race(
      "A region whose order has to be worked out each time",
      {taking(shunt, "region", {region, shifted}), taking(shunt, "loop", {loop, shifted})}, shapes, options);
  return repeated && fresh ? 0 : failure_status;
}

}  // namespace shunt::tools
