// The allocator of the private libraries, over a system that refuses everything.
#include "backends/library/reserve.hpp"

#include <malloc.h>
#include <sys/mman.h>

#include <cstring>
#include <random>
#include <span>

#include "tests/faults/hardship.hpp"

namespace shunt::test {
namespace {

Allocator reserve_alone() {
  return backed_by_reserve(
      {[](size_t) -> void* { return nullptr; }, [](size_t, size_t) -> void* { return nullptr; },
       [](void*, size_t) -> void* { return nullptr; }, free, [](void**, size_t, size_t) { return ENOMEM; },
       malloc_usable_size, [](void*, size_t, int, int, int, off_t) { return MAP_FAILED; }});
}

// The turnover is a hundred times the reserve.
TEST(Reserve, LendsBlocksThatDoNotOverlapAndUsesThemAgain) {
  ASSERT_TRUE(grow_reserve(2 << 20));
  const Allocator memory = reserve_alone();
  std::minstd_rand random;
  std::array<std::span<char>, 16> blocks{};
  // One of the system's is moved as well.
  blocks[0] = {static_cast<char*>(std::calloc(100, 1)), 100};
  for (int turn = 0; turn < 40000; ++turn) {
    const auto mark = static_cast<char>(turn % blocks.size());
    std::span<char>& block = blocks[turn % blocks.size()];
    const size_t bytes = 1 + random() % 10000, way = turn == 0 ? 0 : random() % 4;
    const auto holds = [](const void* start, size_t count, char value) {
      return std::string_view(static_cast<const char*>(start), count) == std::string(count, value);
    };
    ASSERT_TRUE(holds(block.data(), block.size(), mark));
    void* fresh = nullptr;
    if (way != 0) memory.free(block.data());
    if (way == 0) fresh = memory.realloc(block.data(), bytes);
    if (way == 1) fresh = memory.calloc(bytes, 1);
    if (way == 2) memory.posix_memalign(&fresh, 256, bytes);
    if (way == 3) fresh = memory.malloc(bytes);
    ASSERT_NE(fresh, nullptr) << turn;
    ASSERT_EQ(reinterpret_cast<uintptr_t>(fresh) % (way == 2 ? 256 : 16), 0);
    ASSERT_GE(memory.malloc_usable_size(fresh), bytes);
    ASSERT_TRUE(way == 0 ? holds(fresh, std::min(bytes, block.size()), mark)
                         : way != 1 || holds(fresh, bytes, 0));
    block = {static_cast<char*>(std::memset(fresh, mark, bytes)), bytes};
  }
  EXPECT_EQ(memory.malloc(2 << 20), nullptr);
}

TEST(Reserve, KeepsTheRoomOfABufferFromSmallLoans) {
  constexpr size_t buffer_bytes = 32 << 20;
  ASSERT_TRUE(grow_reserve(8 << 20) && grow_reserve(buffer_bytes + (1 << 20)));
  const Allocator memory = reserve_alone();
  const auto map = [&] {
    return memory.mmap(nullptr, buffer_bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  };
  ASSERT_NE(memory.malloc(3 << 20), nullptr);
  EXPECT_EQ(munmap(map(), buffer_bytes), 0);
  EXPECT_EQ(map(), MAP_FAILED);
}

}  // namespace
}  // namespace shunt::test
