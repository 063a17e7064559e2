// A system of bounds on the differences of integers. Triangles, shifted indices and the order of iterations
// all have this form, and for it the shortest paths decide exactly whether there is a solution.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "tools/plugin/loops/model/nest.hpp"

namespace shunt::plugin::loops {

class Differences {
 public:
  static constexpr int zero = 2 * deepest_nest;  // the variable that is 0
  static constexpr int64_t unbounded = INT64_MIN / 4;

  // No variable is negative.
  Differences() {
    for (auto& row : least_) row.fill(unbounded);
    for (int i = 0; i < size; ++i) least_[i][i] = least_[i][zero] = 0;
  }

  // a - b >= gap
  void add(int a, int b, int64_t gap) {
    if (gap <= least_[a][b]) return;
    is_empty_ |= least_[b][a] + gap > 0;
    const auto old = least_;
    for (int i = 0; i < size && !is_empty_; ++i) {
      for (int j = 0; j < size; ++j) {
        if (old[i][a] != unbounded && old[b][j] != unbounded)
          least_[i][j] = std::max(old[i][j], old[i][a] + gap + old[b][j]);
      }
    }
  }

  // a - b == gap
  void fix(int a, int b, int64_t gap) {
    add(a, b, gap);
    add(b, a, -gap);
  }

  bool is_empty() const { return is_empty_; }
  int64_t least(int a, int b) const { return least_[a][b]; }

 private:
  static constexpr int size = zero + 1;
  std::array<std::array<int64_t, size>, size> least_{};
  bool is_empty_ = false;
};

}  // namespace shunt::plugin::loops
