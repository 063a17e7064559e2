// One thread's share of a job's pieces. It takes them from the front, and those who have finished their own
// from the back.
#pragma once

#include <algorithm>
#include <atomic>
#include <cstdint>

namespace shunt {

// Two cache lines, since neighbours are fetched in pairs.
class alignas(128) Lane {
 public:
  struct Pieces {
    uint32_t begin, end;

    uint32_t size() const { return end - begin; }
  };

  // Before the job.
  void fill(Pieces pieces) { left_.store(pieces, std::memory_order_relaxed); }

  // `portion(left)` says how many of those to take. The result is empty if that is 0, or none are left.
  template <class Portion>
  [[gnu::always_inline]] Pieces take(bool is_own, const Portion& portion) {
    for (Pieces left = left_.load(std::memory_order_relaxed);;) {
      const uint32_t count = left.size() > 0 ? std::min(portion(left), left.size()) : 0;
      const uint32_t cut = is_own ? left.begin + count : left.end - count;
      const Pieces front{left.begin, cut}, back{cut, left.end};
      if (count == 0 || left_.compare_exchange_weak(left, is_own ? back : front, std::memory_order_relaxed))
        return is_own ? front : back;
    }
  }

 private:
  std::atomic<Pieces> left_;
};

}  // namespace shunt
