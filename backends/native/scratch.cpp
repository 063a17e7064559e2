#include "backends/native/scratch.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include "backends/system/allowance.hpp"
#include "backends/system/growing_list.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt::native {

struct alignas(64) Scratch::Block {
  explicit Block(void* mapped) : memory(static_cast<std::byte*>(mapped)) {}

  std::byte* memory;
  std::atomic<bool> taken{true};
  std::atomic<pthread_t> last_user{pthread_self()};
};

namespace {

constinit GrowingList<Scratch::Block> blocks;
constinit std::atomic<int> block_count{0};

bool take(Scratch::Block& block) {
  return !block.taken.load(std::memory_order_relaxed) &&
         !block.taken.exchange(true, std::memory_order_acquire);
}

Scratch::Block* add_block() {
  void* memory = map_claimed(Scratch::most_bytes);
  if (memory == nullptr) return nullptr;
  const KeptErrno kept;
  Scratch::Block* block = blocks.add(memory);
  if (block == nullptr) return unmap_claimed(memory, Scratch::most_bytes), nullptr;
  ++block_count;
  return block;
}

}  // namespace

// A block that this thread had last is still in its cache.
Scratch::Block* Scratch::take_block() {
  const pthread_t self = pthread_self();
  Block* block = blocks.find(
      [self](Block& each) { return each.last_user.load(std::memory_order_relaxed) == self && take(each); });
  if (block != nullptr) return block;
  block = blocks.find(take);
  if (block == nullptr) return add_block();
  block->last_user.store(self, std::memory_order_relaxed);
  return block;
}

void Scratch::shed(int cores) {
  if (block_count <= 2 * cores) return;
  const KeptErrno kept;
  blocks.for_each([](Block& each) {
    if (each.last_user.load(std::memory_order_relaxed) != pthread_self() || !take(each)) return;
    madvise(each.memory, most_bytes, MADV_DONTNEED);
    each.last_user.store({}, std::memory_order_relaxed);
    each.taken.store(false, std::memory_order_release);
  });
}

std::byte* Scratch::block_memory() const { return block_->memory; }

void Scratch::give_back() { block_->taken.store(false, std::memory_order_release); }

}  // namespace shunt::native
