#include "backends/system/allowance.hpp"

#include <sys/mman.h>
#include <sys/resource.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <new>

#include "backends/system/kept_errno.hpp"

namespace shunt {
namespace {

constexpr size_t parts_of_cap = 16;
// A program may set a cap as it runs. Asking takes two system calls, which smaller claims would notice.
constexpr size_t least_bytes_that_ask = 1 << 20;

std::atomic<size_t> claimed_bytes{0};
std::atomic<size_t> last_cap_bytes{0};

size_t read_cap() {
  rlim_t least = RLIM_INFINITY;
  for (const auto resource : {RLIMIT_AS, RLIMIT_DATA}) {
    if (rlimit limit{}; getrlimit(resource, &limit) == 0) least = std::min(least, limit.rlim_cur);
  }
  return least;
}

}  // namespace

size_t allowance_bytes() noexcept { return read_cap() / parts_of_cap; }

bool claim_memory(size_t bytes, Need need) noexcept {
  if (need == Need::vital) return claimed_bytes += bytes, true;
  if (bytes >= least_bytes_that_ask || last_cap_bytes == 0) last_cap_bytes = read_cap();
  const size_t allowance = last_cap_bytes / parts_of_cap;
  for (size_t before = claimed_bytes; bytes <= allowance && before <= allowance - bytes;) {
    if (claimed_bytes.compare_exchange_weak(before, before + bytes)) return true;
  }
  return false;
}

void release_memory(size_t bytes) noexcept { claimed_bytes -= bytes; }

void* map_claimed(size_t bytes) noexcept {
  if (!claim_memory(bytes)) return nullptr;
  const KeptErrno kept;
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  if (memory != MAP_FAILED) return memory;
  release_memory(bytes);
  return nullptr;
}

void unmap_claimed(void* memory, size_t bytes) noexcept {
  munmap(memory, bytes);
  release_memory(bytes);
}

GrantedMemory::GrantedMemory(size_t bytes) : MemoryClaim(bytes) {
  if (!*this) throw std::bad_alloc();
}

bool make_heap_room(size_t bytes) noexcept {
  // A smaller block would stay in the thread's cache, for requests of its own size alone.
  constexpr size_t least_bytes = 4096;
  const KeptErrno kept;
  void* volatile block = std::malloc(least_bytes + bytes);
  const bool has_room = block != nullptr;
  std::free(block);
  return has_room;
}

}  // namespace shunt
