#include "backends/sparse/block.hpp"

#include <sys/mman.h>

#include <cstdint>
#include <new>

#include "backends/system/kept_errno.hpp"

namespace shunt::sparse {
namespace {

constexpr size_t line_bytes = 64, huge_page_bytes = 2 << 20;

}  // namespace

Block::Block(size_t bytes) : bytes_(bytes) {
  void* memory = nullptr;
  if (posix_memalign(&memory, bytes >= huge_page_bytes ? huge_page_bytes : line_bytes, bytes + 1) != 0)
    throw std::bad_alloc();
  memory_.reset(memory);
  prefer_huge_pages(memory, bytes);
}

void prefer_huge_pages(void* memory, size_t bytes) {
  const size_t skipped = -reinterpret_cast<uintptr_t>(memory) % huge_page_bytes;
  if (bytes < skipped + huge_page_bytes) return;
  const KeptErrno kept;
  madvise(static_cast<char*>(memory) + skipped, (bytes - skipped) / huge_page_bytes * huge_page_bytes,
          MADV_HUGEPAGE);
}

}  // namespace shunt::sparse
