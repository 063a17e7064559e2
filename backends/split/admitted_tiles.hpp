// The tiles of one call, for workers that the backend may turn away.
#pragma once

#include <algorithm>
#include <array>

#include "backends/machine/budget.hpp"
#include "backends/split/split.hpp"

namespace shunt {

class AdmittedTiles {
 public:
  // The backend has admitted the caller.
  AdmittedTiles(const SerialBackend& backend, int count) : backend_(backend), count_(count) {
    std::fill_n(is_left_.begin(), count, false);
  }

  // On any thread.
  template <class Tile>
  void offer(int index, const Tile& tile) {
    if (backend_.admit_thread()) return tile(index);
    is_left_[index] = true;
  }

  // On the caller, once each has been offered.
  template <class Tile>
  void run_the_rest(const Tile& tile) const {
    for (int index = 0; index < count_; ++index) {
      if (is_left_[index]) tile(index);
    }
  }

 private:
  const SerialBackend& backend_;
  int count_;
  std::array<bool, most_threads> is_left_;
};

}  // namespace shunt
