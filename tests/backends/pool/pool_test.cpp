#include "backends/pool/pool.hpp"

#include <dlfcn.h>
#include <gmock/gmock.h>
#include <pmmintrin.h>
#include <sys/wait.h>
#include <unistd.h>

#include <atomic>
#include <cfenv>
#include <csignal>
#include <thread>

#include "backends/pool/lease.hpp"
#include "backends/system/clock.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

constexpr int64_t long_tile_ns = 1'000'000'000;

// Tile 0 waits for tile 1, which a worker therefore has to run. Says whether one did.
template <class Work>
bool run_on_worker(Work work) {
  std::atomic<bool> done{false};
  bool on_worker = false;
  const std::thread::id caller = std::this_thread::get_id();
  run_tiles(2, long_tile_ns, [&](int tile) {
    if (tile == 0) return void(wait_until([&] { return done.load(); }, 20'000'000'000));
    on_worker = std::this_thread::get_id() != caller;
    work();
    done = true;
  });
  return on_worker;
}

bool runs_each_tile_once(int tiles, int64_t tile_ns) {
  std::vector<int> runs(tiles);
  run_tiles(tiles, tile_ns, [&](int tile) { ++runs[tile]; });
  return runs == std::vector<int>(tiles, 1);
}

TEST(Pool, RunsEachTileOnceWhetherWorkersSpinOrSleep) {
  for (int round = 0; round < 3000; ++round) {
    ASSERT_TRUE(runs_each_tile_once(1 + round % 9, round % 2 == 0 ? 1 : long_tile_ns)) << round;
    if (round % 30 == 0) usleep(round / 3);
  }
}

TEST(Pool, WaitsForASlowWorker) {
  std::atomic<bool> started{false};
  bool finished = false;
  run_tiles(2, long_tile_ns, [&](int tile) {
    if (tile == 0) return void(wait_until([&] { return started.load(); }, 20'000'000'000));
    started = true;
    usleep(30'000);
    finished = true;
  });
  EXPECT_TRUE(finished);
}

TEST(Pool, LetsIdleWorkersEndAndStartsThemAgain) {
  ASSERT_TRUE(run_on_worker([] {}));
  const ptrdiff_t with_worker = thread_count();
  EXPECT_TRUE(wait_until([&] { return thread_count() < with_worker; }, 20'000'000'000));
  EXPECT_TRUE(run_on_worker([] {}));
}

TEST(Pool, ServesConcurrentCallersWithOneSetOfThreads) {
  const ptrdiff_t before = thread_count();
  std::atomic<int> wrong{0};
  std::atomic<ptrdiff_t> threads{0};
  std::vector<std::jthread> callers(6);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int i = 0; i < 2000; ++i) wrong += runs_each_tile_once(3, long_tile_ns) ? 0 : 1;
      threads = thread_count();
    });
  }
  callers.clear();
  EXPECT_EQ(wrong, 0);
  EXPECT_LE(threads, before + 6 + 2);
}

TEST(Pool, RunsAJobFromInsideATile) {
  bool inner = false;
  EXPECT_TRUE(run_on_worker([&] { inner = runs_each_tile_once(4, long_tile_ns); }));
  EXPECT_TRUE(inner);
}

TEST(Pool, StartsAWorkerInsideAMaskThatWasNarrowedLater) {
  ASSERT_TRUE(run_on_worker([] {}));
  const ptrdiff_t with_worker = thread_count();
  ASSERT_TRUE(wait_until([&] { return thread_count() < with_worker; }, 20'000'000'000));
  cpu_set_t before, narrow{}, found{};
  sched_getaffinity(0, sizeof before, &before);
  CPU_SET(sched_getcpu(), &narrow);
  ASSERT_EQ(sched_setaffinity(0, sizeof narrow, &narrow), 0);
  EXPECT_TRUE(run_on_worker([&] { sched_getaffinity(0, sizeof found, &found); }));
  sched_setaffinity(0, sizeof before, &before);
  EXPECT_TRUE(CPU_EQUAL(&found, &narrow));
}

TEST(Pool, WorksInTheCallersFloatingPointModes) {
  volatile double one = 1, three = 3, tiny = 1e-308;
  for (const int mode : {FE_UPWARD, FE_DOWNWARD, FE_TONEAREST}) {
    std::fesetround(mode);
    _MM_SET_FLUSH_ZERO_MODE(mode == FE_UPWARD ? _MM_FLUSH_ZERO_ON : _MM_FLUSH_ZERO_OFF);
    const auto compute = [&] { return std::array{one / three, -one / three, tiny / three}; };
    std::array<double, 3> found{};
    ASSERT_TRUE(run_on_worker([&] { found = compute(); }));
    EXPECT_EQ(found, compute());
    EXPECT_EQ(found[2] == 0, mode == FE_UPWARD);
  }
}

TEST(Pool, HandsBackAWorkersFlagsAndNothingElse) {
  volatile double zero = 0, quotient = 0;
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  ASSERT_TRUE(run_on_worker([] {}));
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  ASSERT_TRUE(run_on_worker([&] { quotient = 1 / zero; }));
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_DIVBYZERO);
  std::feclearexcept(FE_ALL_EXCEPT);
  ASSERT_TRUE(run_on_worker([] {}));
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
}

TEST(Pool, LeavesTheCallersAffinityAndSignalsToIt) {
  cpu_set_t before, after;
  sigset_t blocked;
  sched_getaffinity(0, sizeof before, &before);
  ASSERT_TRUE(run_on_worker([&] { pthread_sigmask(SIG_BLOCK, nullptr, &blocked); }));
  sched_getaffinity(0, sizeof after, &after);
  EXPECT_TRUE(CPU_EQUAL(&before, &after));
  EXPECT_EQ(sigismember(&blocked, SIGINT), 1);
  EXPECT_EQ(sigismember(&blocked, SIGSEGV), 0);
}

TEST(Pool, StartsAfreshInAChildForkedDuringACall) {
  // This loads hwloc, and no fork is safe inside the dynamic loader.
  static_cast<void>(PoolLease());
  const std::jthread busy([](const std::stop_token& stop) {
    while (!stop.stop_requested()) run_on_worker([] { usleep(500); });
  });
  ASSERT_TRUE(wait_until([] { return thread_count() >= 3; }, 20'000'000'000));
  for (int i = 0; i < 10; ++i) {
    const pid_t child = fork();
    if (child == 0) {
      forget_pool();
      _exit(run_on_worker([] {}) ? 0 : 1);
    }
    int status = -1;
    waitpid(child, &status, 0);
    ASSERT_EQ(status, 0);
  }
}

TEST(Pool, StartsNoThreadInsideAnOpenMpRegion) {
  void* runtime = dlopen("libgomp.so.1", RTLD_NOW | RTLD_GLOBAL);
  ASSERT_NE(runtime, nullptr) << dlerror();
  find_openmp_runtime(nullptr);
  EXPECT_FALSE(in_parallel_region());
  std::atomic<int> served{0};
  const auto region = [](void* count) {
    if (in_parallel_region() && runs_each_tile_once(4, long_tile_ns))
      ++*static_cast<std::atomic<int>*>(count);
  };
  const ptrdiff_t before = thread_count();
  using Parallel = void (*)(void (*)(void*), void*, unsigned threads, unsigned flags);
  reinterpret_cast<Parallel>(dlsym(runtime, "GOMP_parallel"))(region, &served, 2, 0);
  EXPECT_EQ(served, 2);
  EXPECT_EQ(thread_count(), before + 1);
}

}  // namespace
}  // namespace shunt::test
