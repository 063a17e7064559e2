// Shunt's memory on the card: plain allocations up to a limit, kept for the next call. Any thread may use it,
// inside the device.
#pragma once

#include <map>
#include <mutex>

#include "backends/gpu/device.hpp"

namespace shunt::gpu {

class MemoryPool {
 public:
  MemoryPool(Device& device, size_t limit_bytes) : device_(device), limit_bytes_(limit_bytes) {}

  // What a block for `bytes` takes: at most an eighth more, so that similar calls can share blocks.
  static size_t block_bytes(size_t bytes);

  // Null if the limit or the card has no room.
  void* take(size_t bytes);

  // The card must have finished with the block.
  void give_back(void* block, size_t bytes) noexcept;

  // Frees unused blocks until no more than `bytes` of them remain.
  void trim(size_t bytes) noexcept;

 private:
  void free_idle_beyond(size_t bytes);

  Device& device_;
  size_t limit_bytes_;
  std::mutex mutex_;
  std::multimap<size_t, void*> idle_;
  size_t idle_bytes_ = 0, busy_bytes_ = 0;
};

}  // namespace shunt::gpu
