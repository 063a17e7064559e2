// The seeded draws of the policy `random`. Any thread may use them.
#pragma once

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace shunt {

// SplitMix64, whose state is a counter, so that a draw takes no lock. <random>'s engines would need one.
class Dice {
 public:
  explicit Dice(uint64_t seed) : seed_(mixed(seed)) {}

  // The next of a sequence, under `count`.
  size_t roll(size_t count) { return fixed_for(rolls_.fetch_add(1, std::memory_order_relaxed)) % count; }

  // Depends on the seed and the subject alone.
  uint64_t fixed_for(uint64_t subject) const { return mixed(seed_ + subject * 0x9e3779b97f4a7c15); }

 private:
  static constexpr uint64_t mixed(uint64_t bits) {
    bits = (bits ^ (bits >> 30)) * 0xbf58476d1ce4e5b9;
    bits = (bits ^ (bits >> 27)) * 0x94d049bb133111eb;
    return bits ^ (bits >> 31);
  }

  uint64_t seed_;
  std::atomic<uint64_t> rolls_{0};
};

}  // namespace shunt
