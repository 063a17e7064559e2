// Runs the card's share of a call and the cores' share at once, and times both.
#pragma once

#include <atomic>

#include "backends/gpu/copiers.hpp"
#include "backends/system/clock.hpp"

namespace shunt::gpu {

struct ShareTimes {
  double cpu_ns, card_ns;
};

// Of the `threads`, `copying` serve `on_card(copiers)`, and each of the others calls `on_cpu(worker)`.
template <class OnCard, class OnCpu>
ShareTimes run_side_by_side(int threads, int copying, double expected_ns, const OnCard& on_card,
                            const OnCpu& on_cpu) noexcept {
  Copiers copiers(copying, Copiers::From::helpers);
  const int64_t start_ns = now_ns();
  int64_t card_ns = 0;
  std::atomic<int64_t> cpu_ns{0};

  // The caller runs tile 0 before any other, so no helper waits for a card that nobody drives.
  run_tiles(threads, static_cast<int64_t>(expected_ns), [&](int index) {
    if (index == 0) {
      on_card(copiers);
      copiers.dismiss();
      card_ns = now_ns() - start_ns;
    } else if (index < copying) {
      copiers.help();
    } else {
      on_cpu(index - copying);
      cpu_ns = now_ns() - start_ns;  // the last to end is about the last to write
    }
  });
  return {static_cast<double>(cpu_ns), static_cast<double>(card_ns)};
}

}  // namespace shunt::gpu
