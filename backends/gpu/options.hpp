// What a user can set about the GPU.
#pragma once

#include <cstddef>

namespace shunt {

struct GpuOptions {
  static constexpr size_t least_memory_bytes = 64 << 10;

  size_t memory_bytes = 0;  // the most to take on the card; 0 for the default
  bool tf32 = false;
};

}  // namespace shunt
