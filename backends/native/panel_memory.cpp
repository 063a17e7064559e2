#include "backends/native/panel_memory.hpp"

#include <sys/mman.h>

#include <atomic>
#include <bit>
#include <new>

#include "backends/system/allowance.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt::native {

struct alignas(64) PanelMemory::Region {
  int64_t mapped_bytes;
};

namespace {

using Region = PanelMemory::Region;

constinit std::atomic<Region*> kept{nullptr};

void unmap(Region* region) {
  if (region != nullptr) unmap_claimed(region, region->mapped_bytes);
}

Region* take_region(int64_t bytes) {
  Region* const old = kept.exchange(nullptr);
  if (old != nullptr && old->mapped_bytes >= bytes) return old;
  unmap(old);
  // Growing sizes do not map anew each time.
  if (bytes < PanelMemory::most_kept_bytes)
    bytes = static_cast<int64_t>(std::bit_ceil(static_cast<uint64_t>(bytes)));
  void* memory = map_claimed(bytes);
  if (memory == nullptr) return nullptr;
  const KeptErrno kept;
  madvise(memory, bytes, MADV_HUGEPAGE);
  return new (memory) Region{bytes};
}

}  // namespace

PanelMemory::PanelMemory(int64_t bytes) : scratch_(bytes <= Scratch::most_bytes ? bytes : 0) {
  if (bytes <= scratch_.size<std::byte>()) {
    data_ = scratch_.data<std::byte>();
  } else if (bytes > Scratch::most_bytes) {
    region_ = take_region(bytes + int64_t{sizeof(Region)});
    if (region_ != nullptr) data_ = region_ + 1;
  }
}

PanelMemory::~PanelMemory() {
  if (region_ != nullptr) unmap(region_->mapped_bytes <= most_kept_bytes ? kept.exchange(region_) : region_);
}

}  // namespace shunt::native
