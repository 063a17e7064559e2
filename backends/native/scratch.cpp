#include "backends/native/scratch.hpp"

#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>

#include "backends/system/growing_list.hpp"

namespace shunt::native {

struct alignas(64) Scratch::Block {
  explicit Block(void* mapped) : memory(static_cast<std::byte*>(mapped)) {}

  std::byte* memory;
  std::atomic<bool> taken{true};
  std::atomic<pthread_t> last_user{pthread_self()};
};

namespace {

constinit GrowingList<Scratch::Block> blocks;

bool take(Scratch::Block& block) {
  return !block.taken.load(std::memory_order_relaxed) &&
         !block.taken.exchange(true, std::memory_order_acquire);
}

Scratch::Block* add_block() {
  const int saved_errno = errno;
  void* memory =
      mmap(nullptr, Scratch::most_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Scratch::Block* block = memory != MAP_FAILED ? blocks.add(memory) : nullptr;
  if (block == nullptr && memory != MAP_FAILED) munmap(memory, Scratch::most_bytes);
  errno = saved_errno;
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

std::byte* Scratch::block_memory() const { return block_->memory; }

void Scratch::give_back() { block_->taken.store(false, std::memory_order_release); }

}  // namespace shunt::native
