// Under a cap on the process's memory (RLIMIT_AS or RLIMIT_DATA), what Shunt takes for speed stays within a
// sixteenth of it. The rest is for the program and its host, whose later needs cannot be known.
#pragma once

#include <cstddef>

namespace shunt {

size_t allowance_bytes() noexcept;

// What a call cannot do without is `vital`. It counts like the rest, but is never refused.
enum class Need : bool { optional, vital };

// False if so much more would pass the allowance. Neither changes errno.
bool claim_memory(size_t bytes, Need need = Need::optional) noexcept;
void release_memory(size_t bytes) noexcept;

// Fresh pages, claimed until they are unmapped. Null if they are not allowed, or memory has run out.
void* map_claimed(size_t bytes) noexcept;
void unmap_claimed(void* memory, size_t bytes) noexcept;

// For memory that is allocated while it lives.
class MemoryClaim {
 public:
  explicit MemoryClaim(size_t bytes, Need need = Need::optional) noexcept
      : bytes_(bytes), is_granted_(claim_memory(bytes, need)) {}
  MemoryClaim(const MemoryClaim&) = delete;
  ~MemoryClaim() {
    if (is_granted_) release_memory(bytes_);
  }

  explicit operator bool() const { return is_granted_; }

  // For memory that is never freed.
  void keep() { bytes_ = 0; }

 private:
  size_t bytes_;
  bool is_granted_;
};

// One that throws std::bad_alloc if it is refused.
struct GrantedMemory : MemoryClaim {
  explicit GrantedMemory(size_t bytes);
};

// A thread that allocates gets a heap of its own from glibc, which takes this much address space.
inline constexpr size_t thread_heap_bytes = 64 << 20;

// Allocates that much and frees it again, so that the thread's next requests are served from it. For just
// before a step in which glibc ends the process if it cannot allocate.
bool make_heap_room(size_t bytes) noexcept;

}  // namespace shunt
