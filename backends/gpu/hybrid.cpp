#include "backends/gpu/hybrid.hpp"

#include "backends/gpu/trouble.hpp"
#include "backends/system/clock.hpp"

namespace shunt::gpu {

bool run_hybrid(Card& card, const Call& call, Peers peers, int threads, const Rates& rates,
                Balance& balance) noexcept {
  SerialBackend* library = nullptr;
  attempt([&] { library = best_library(peers, call); });
  if (!Balance::can_divide(call, threads) || library == nullptr || !library->load() ||
      !library->shares(*call.routine)) {
    return run_tiled(card, call, peers, threads);
  }
  const Division division = balance.divide(call, rates, threads);
  const Tiling tiling(division.card, card.tile_bytes(), static_cast<int64_t>(card.limit_bytes()));
  const Arg axis = longer_axis(division.cpu);
  Copiers copiers(division.copiers, Copiers::From::helpers);
  Progress progress;
  const int64_t start_ns = now_ns();
  int64_t card_ns = 0;
  std::atomic<int64_t> cpu_ns{0};

  // The caller runs tile 0 before any other, so no helper waits for a card that nobody drives.
  run_tiles(threads, static_cast<int64_t>(division.card_ns), [&](int index) {
    if (index == 0) {
      progress = run_on_card(card, tiling, copiers);
      copiers.dismiss();
      card_ns = now_ns() - start_ns;
    } else if (index < division.copiers) {
      copiers.help();
    } else {
      const Range range =
          even_part(integer_field(division.cpu, axis), threads - division.copiers, index - division.copiers);
      if (range.size() > 0) library->run_serial(slice(division.cpu, axis, range));
      cpu_ns = now_ns() - start_ns;  // the last to end is about the last to write
    }
  });

  if (failed(progress.status)) {
    card.report(call, progress.status);
    finish_on_cpu(tiling, progress.blocks, peers, threads);
  } else {
    balance.observe(division, static_cast<double>(cpu_ns), static_cast<double>(card_ns));
  }
  return true;
}

}  // namespace shunt::gpu
