#include "backends/library/reserve.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <bit>
#include <cerrno>
#include <cstring>

#include "backends/system/allowance.hpp"
#include "backends/system/bookkeeping.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt {
namespace {

// A mapping of this size is one of OpenBLAS's buffers, which it keeps. Those come from the reserve at once,
// so that their address space is not taken twice.
constexpr size_t least_buffer_bytes = 16 << 20;

// Lies at the start of its mapping. Loans are cut from the front of what is unused, and pages that are given
// away from the end, since their addresses may come to be someone else's.
struct Stretch {
  Stretch* next;
  char *unused, *end;
};

// Lies just before the bytes that are lent. Its block is 2 to the power of `order` long.
struct Loan {
  char* block;
  size_t order;
};

// Under the bookkeeping mutex.
Stretch* stretches = nullptr;
std::array<char*, 64> returned_blocks{};  // lists by order, linked through their first bytes

std::atomic<bool> has_lent{false};
std::atomic<int> buffers_given{0};
Allocator systems{};

// The tightest, so that small loans leave the room for buffers whole.
Stretch* stretch_with(size_t bytes) {
  Stretch* best = nullptr;
  const auto room = [](const Stretch* stretch) {
    return static_cast<size_t>(stretch->end - stretch->unused);
  };
  for (Stretch* each = stretches; each != nullptr; each = each->next) {
    if (room(each) >= bytes && (best == nullptr || room(each) < room(best))) best = each;
  }
  return best;
}

void* lend(size_t bytes, size_t alignment = alignof(std::max_align_t)) {
  if (std::max(bytes, alignment) > SIZE_MAX / 8) return nullptr;
  const size_t order = std::bit_width(bytes + alignment + sizeof(Loan));
  const std::lock_guard lock(bookkeeping_mutex);
  char* block = returned_blocks[order];
  if (block != nullptr) {
    std::memcpy(&returned_blocks[order], block, sizeof block);
  } else if (Stretch* stretch = stretch_with(size_t{1} << order)) {
    block = stretch->unused;
    stretch->unused += size_t{1} << order;
  } else {
    return nullptr;
  }
  has_lent = true;
  char* lent = block + sizeof(Loan);
  lent += -reinterpret_cast<uintptr_t>(lent) % alignment;
  new (lent - sizeof(Loan)) Loan{block, order};
  return lent;
}

// Null for memory of the system's.
const Loan* loan_at(const void* memory) {
  if (!has_lent.load(std::memory_order_relaxed)) return nullptr;
  const std::lock_guard lock(bookkeeping_mutex);
  for (const Stretch* each = stretches; each != nullptr; each = each->next) {
    if (memory > each && memory < each->unused) return static_cast<const Loan*>(memory) - 1;
  }
  return nullptr;
}

void* give_pages(size_t bytes) {
  bytes += -bytes % getpagesize();
  const std::lock_guard lock(bookkeeping_mutex);
  Stretch* stretch = stretch_with(bytes);
  return stretch != nullptr ? stretch->end -= bytes : nullptr;
}

// A refusal must not show in the program's errno.
template <class Request>
auto ask_system(Request request) {
  const KeptErrno kept;
  return request();
}

void* backed_malloc(size_t bytes) {
  void* memory = ask_system([&] { return systems.malloc(bytes); });
  return memory != nullptr ? memory : lend(bytes);
}

void* backed_calloc(size_t count, size_t size) {
  void* memory = ask_system([&] { return systems.calloc(count, size); });
  size_t bytes = 0;
  if (memory != nullptr || __builtin_mul_overflow(count, size, &bytes)) return memory;
  memory = lend(bytes);
  return memory != nullptr ? std::memset(memory, 0, bytes) : nullptr;
}

int backed_posix_memalign(void** memory, size_t alignment, size_t bytes) {
  const int error = ask_system([&] { return systems.posix_memalign(memory, alignment, bytes); });
  if (error != ENOMEM) return error;
  *memory = lend(bytes, alignment);
  return *memory != nullptr ? 0 : ENOMEM;
}

size_t backed_usable_size(void* memory) {
  const Loan* loan = loan_at(memory);
  return loan != nullptr ? loan->block + (size_t{1} << loan->order) - static_cast<char*>(memory)
                         : systems.malloc_usable_size(memory);
}

void backed_free(void* memory) {
  const Loan* loan = loan_at(memory);
  if (loan == nullptr) return systems.free(memory);
  const auto [block, order] = *loan;
  const std::lock_guard lock(bookkeeping_mutex);
  std::memcpy(block, &returned_blocks[order], sizeof block);
  returned_blocks[order] = block;
}

void* backed_realloc(void* old, size_t bytes) {
  if (old == nullptr) return backed_malloc(bytes);
  if (loan_at(old) == nullptr) {
    void* memory = ask_system([&] { return systems.realloc(old, bytes); });
    if (memory != nullptr || bytes == 0) return memory;
  }
  void* memory = backed_malloc(bytes);
  if (memory == nullptr) return nullptr;
  std::memcpy(memory, old, std::min(bytes, backed_usable_size(old)));
  backed_free(old);
  return memory;
}

void* backed_mmap(void* address, size_t bytes, int protection, int flags, int file, off_t offset) {
  const bool is_plain =
      address == nullptr && protection == (PROT_READ | PROT_WRITE) && flags == (MAP_PRIVATE | MAP_ANONYMOUS);
  void* memory = is_plain && bytes >= least_buffer_bytes ? give_pages(bytes) : nullptr;
  if (memory != nullptr) return ++buffers_given, memory;
  memory = ask_system([&] { return systems.mmap(address, bytes, protection, flags, file, offset); });
  if (memory != MAP_FAILED || !is_plain || bytes == 0) return memory;
  memory = give_pages(bytes);
  return memory != nullptr ? memory : MAP_FAILED;
}

}  // namespace

bool grow_reserve(size_t bytes) noexcept {
  auto* memory = static_cast<char*>(map_claimed(bytes));
  if (memory == nullptr) return false;
  const std::lock_guard lock(bookkeeping_mutex);
  stretches = new (memory) Stretch{stretches, memory + 2 * sizeof(std::max_align_t), memory + bytes};
  return true;
}

int buffers_from_reserve() noexcept { return buffers_given; }

Allocator backed_by_reserve(const Allocator& system) noexcept {
  systems = system;
  return {backed_malloc,         backed_calloc,      backed_realloc, backed_free,
          backed_posix_memalign, backed_usable_size, backed_mmap};
}

}  // namespace shunt
