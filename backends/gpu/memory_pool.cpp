#include "backends/gpu/memory_pool.hpp"

#include <algorithm>
#include <bit>

#include "backends/gpu/trouble.hpp"

namespace shunt::gpu {

size_t MemoryPool::block_bytes(size_t bytes) {
  constexpr size_t alignment_bytes = 256;  // of every allocation by CUDA
  const size_t grain = std::max(std::bit_floor(bytes) / 8, alignment_bytes);
  return (std::max<size_t>(bytes, 1) + grain - 1) / grain * grain;
}

void* MemoryPool::take(size_t bytes) {
  bytes = block_bytes(bytes);
  const std::lock_guard lock(mutex_);
  void* block = nullptr;
  if (const auto idle = idle_.find(bytes); idle != idle_.end()) {
    block = idle->second;
    idle_.erase(idle);
    idle_bytes_ -= bytes;
  } else {
    if (busy_bytes_ + bytes > limit_bytes_) return nullptr;
    free_idle_beyond(limit_bytes_ - busy_bytes_ - bytes);
    Status status = device_.allocate(Space::device, bytes, block);
    if (status.fault == Fault::no_memory && idle_bytes_ > 0) {
      free_idle_beyond(0);
      status = device_.allocate(Space::device, bytes, block);
    }
    if (status.fault == Fault::no_memory) return nullptr;
    check(status);
  }
  busy_bytes_ += bytes;
  return block;
}

void MemoryPool::give_back(void* block, size_t bytes) noexcept {
  bytes = block_bytes(bytes);
  const std::lock_guard lock(mutex_);
  busy_bytes_ -= bytes;
  try {
    idle_.emplace(bytes, block);
    idle_bytes_ += bytes;
  } catch (const std::bad_alloc&) {
    device_.release(Space::device, block);
  }
}

void MemoryPool::trim(size_t bytes) noexcept {
  const std::lock_guard lock(mutex_);
  free_idle_beyond(bytes);
}

// The largest first, since each release waits for the card.
void MemoryPool::free_idle_beyond(size_t bytes) {
  while (idle_bytes_ > bytes) {
    const auto largest = idle_.extract(std::prev(idle_.end()));
    device_.release(Space::device, largest.mapped());
    idle_bytes_ -= largest.key();
  }
}

}  // namespace shunt::gpu
