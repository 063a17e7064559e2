// What the dense and the sparse `hybrid` share: a call has one side on the card and one on the cores, which
// run at once and should end together.
#pragma once

#include <algorithm>
#include <atomic>
#include <cmath>

#include "backends/gpu/copiers.hpp"
#include "backends/system/clock.hpp"

namespace shunt::gpu {

struct Sides {
  int copiers = 1;                 // the threads that serve the card; the others multiply
  double cpu_ns = 0, card_ns = 0;  // by the model alone

  double end_ns(double cpu_lag) const { return std::max(cpu_ns * cpu_lag, card_ns); }
};

struct SideTimes {
  double cpu_ns, card_ns;
};

// How much slower the CPU has been beside the card than the model has it. Any thread may use it.
class CpuLag {
 public:
  double value() const { return value_; }

  // The geometric mean of the old figure and the new, so that one slow call is forgotten in a few.
  void observe(const Sides& expected, SideTimes taken) {
    const double lag =
        std::max(taken.cpu_ns, 1.0) / expected.cpu_ns / (std::max(taken.card_ns, 1.0) / expected.card_ns);
    value_ = std::sqrt(value_ * lag);
  }

 private:
  std::atomic<double> value_{1};
};

// `best_cut(copiers, cpu_lag)` gives the sides that end soonest. The model alone sets the number of copiers:
// timings with one number say little about another.
template <class BestCut>
auto best_sides(int most_copiers, double cpu_lag, const BestCut& best_cut) {
  Sides best = best_cut(1, 1);
  for (int copiers = 2; copiers <= most_copiers; ++copiers) {
    if (const Sides sides = best_cut(copiers, 1); sides.end_ns(1) < best.end_ns(1)) best = sides;
  }
  return best_cut(best.copiers, cpu_lag);
}

// Of the `threads`, the copiers serve `on_card(copiers)`, and each of the others calls `on_cpu(worker)`.
template <class OnCard, class OnCpu>
SideTimes run_side_by_side(int threads, const Sides& sides, const OnCard& on_card,
                           const OnCpu& on_cpu) noexcept {
  const int copying = sides.copiers;
  Copiers copiers(copying, Copiers::From::helpers);
  const int64_t start_ns = now_ns();
  int64_t card_ns = 0;
  std::atomic<int64_t> cpu_ns{0};

  // The caller runs tile 0 before any other, so no helper waits for a card that nobody drives.
  run_tiles(threads, static_cast<int64_t>(sides.card_ns), [&](int index) {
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
