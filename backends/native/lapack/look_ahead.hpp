// Factorises a matrix panel by panel. One thread prepares the next panel while the others apply this one.
#pragma once

#include <atomic>

#include "backends/native/team.hpp"

namespace shunt::native {

// `factor(panel)` factorises those columns, and `apply(panel, columns)` updates later ones by them. The
// pieces shrink towards the end, so that the threads finish together. They are the same whoever takes them.
template <class T, class Factor, class Apply>
void factor_by_panels(const Team<T>& team, int64_t m, int64_t n, int64_t width, const Factor& factor,
                      const Apply& apply) {
  constexpr int64_t grain = 12;  // whole tiles of every kernel
  constexpr int64_t least_piece = 3 * grain;
  const int64_t rank = std::min(m, n);
  Range panel{0, std::min(width, rank)};
  factor(panel);
  while (panel.size() > 0 && panel.end < n) {
    const Range next{panel.end, std::min(panel.end + width, rank)};
    std::atomic<int64_t> untaken{next.end};
    team.divide(
        Team<T>::rough_ns((m - panel.begin) * (n - panel.end) * panel.size()), [&](int count, int index) {
          if (index == 0 && next.size() > 0) {
            apply(panel, next);
            factor(next);
          }
          for (int64_t begin = untaken; begin < n;) {
            const int64_t length = std::max(((n - begin) / count + grain - 1) / grain * grain, least_piece);
            const int64_t end = n - begin < length + grain ? n : begin + length;
            if (!untaken.compare_exchange_weak(begin, end)) continue;
            apply(panel, Range{begin, end});
            begin = untaken;
          }
        });
    panel = next;
  }
}

}  // namespace shunt::native
