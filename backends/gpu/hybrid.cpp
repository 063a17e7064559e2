#include "backends/gpu/hybrid.hpp"

#include "backends/gpu/trouble.hpp"
#include "backends/split/admitted_tiles.hpp"

namespace shunt::gpu {

bool run_hybrid(Card& card, const Call& call, Peers peers, int threads, const Rates& rates,
                CpuLag& cpu_lag) noexcept {
  SerialBackend* library = nullptr;
  attempt([&] { library = best_library(peers, call); });
  if (!can_divide(call, threads) || library == nullptr || !library->load() ||
      !library->shares(*call.routine) || !library->admit_thread()) {
    return run_tiled(card, call, peers, threads);
  }
  const Division division = divide(call, rates, threads, cpu_lag.value());
  const Tiling tiling(division.card, card.tile_bytes(), static_cast<int64_t>(card.limit_bytes()));
  const Arg axis = longer_axis(division.cpu);
  Progress progress;
  const auto on_card = [&](Copiers& copiers) { progress = run_on_card(card, tiling, copiers); };
  const auto run_part = [&](int worker) {
    const Range range = even_part(integer_field(division.cpu, axis), threads - division.copiers, worker);
    if (range.size() > 0) library->run_serial(slice(division.cpu, axis, range));
  };
  AdmittedTiles parts(*library, threads - division.copiers);
  const auto on_cpu = [&](int worker) { parts.offer(worker, run_part); };
  const SideTimes times = run_side_by_side(threads, division, on_card, on_cpu);
  parts.run_the_rest(run_part);

  if (failed(progress.status)) {
    card.report(call, progress.status);
    finish_on_cpu(tiling, progress.blocks, peers, threads);
  } else {
    cpu_lag.observe(division, times);
  }
  return true;
}

}  // namespace shunt::gpu
