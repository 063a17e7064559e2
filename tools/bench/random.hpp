// The same random numbers for every contestant.
#pragma once

#include <cstdint>
#include <random>

namespace shunt::tools {

class Random {
 public:
  explicit Random(uint64_t seed) : engine_(seed) {}

  // Between -1 and 1.
  double next() { return static_cast<double>(static_cast<int64_t>(engine_())) * 0x1p-63; }

  int64_t below(int64_t limit) { return static_cast<int64_t>(engine_() % static_cast<uint64_t>(limit)); }

 private:
  std::mt19937_64 engine_;
};

}  // namespace shunt::tools
