// How many cores other processes hold.
#include "backends/machine/load.hpp"

#include <gmock/gmock.h>
#include <unistd.h>

#include <csignal>

#include "backends/system/clock.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

constexpr int64_t window_ns = 100'000'000;

// Over one window. The other arguments are in cores.
int spare(int cpus, double busy, double own, double runnable = 1) {
  const auto ns = [](double cores) { return static_cast<int64_t>(cores * window_ns); };
  return spare_between({.cpus = cpus}, {window_ns, ns(busy), ns(own), ns(runnable), cpus});
}

TEST(SpareCores, AreThoseThatOthersLeave) {
  EXPECT_EQ(spare(2, 2, 2), most_threads);
  EXPECT_EQ(spare(2, 1.2, 1), most_threads);
  EXPECT_EQ(spare(2, 2, 1), 1);
  EXPECT_EQ(spare(2, 2, 0.5), 1);
  EXPECT_EQ(spare(8, 8, 5), 5);
  EXPECT_EQ(spare(64, 64, 31), 32) << "in steps of an eighth";
}

TEST(SpareCores, IgnoreWhatRanWhileThisProcessSlept) { EXPECT_EQ(spare(2, 2, 0.6, 0.3), most_threads); }

TEST(SpareCores, AreUnknownAcrossAChangeOfMask) {
  EXPECT_EQ(spare_between({.cpus = 4}, {window_ns, 2 * window_ns, 0, window_ns, 2}), most_threads);
}

TEST(SpareCores, AreRightWhenTheTotalsWrapAround) {
  EXPECT_EQ(spare_between({.busy_ns = INT64_MAX, .cpus = 2},
                          {window_ns, INT64_MIN + 2 * window_ns, window_ns, window_ns, 2}),
            1);
}

TEST(Load, IsReadForTheCpusOfTheMask) {
  const TempDir root;
  cpu_set_t mask{};
  CPU_SET(0, &mask);
  CPU_SET(2, &mask);
  EXPECT_FALSE(read_load(root.path(), mask, 7));
  write_file(root / "proc/self/task/7/schedstat", "500 40 3\n");
  EXPECT_FALSE(read_load(root.path(), mask, 7));
  write_file(root / "proc/stat",
             "cpu  111 0 222 9\ncpu0 1 0 2 9\ncpu1 100 0 200 9\ncpu2 10 0 20 9\nintr 5 5 5 5\n");
  using testing::_;
  EXPECT_THAT(read_load(root.path(), mask, 7),
              testing::Optional(testing::FieldsAre(_, 330'000'000, _, 540, 2)));
}

TEST(Load, OfBusyProcessesIsNoticed) {
  cpu_set_t mask;
  ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
  if (!read_load("", mask, gettid())) GTEST_SKIP() << "this kernel has no /proc/self/task/*/schedstat";
  const int64_t end_ns = now_ns() + 20'000'000'000;
  std::vector<pid_t> rivals(2 * static_cast<size_t>(CPU_COUNT(&mask)));
  for (pid_t& rival : rivals) {
    rival = fork();
    while (rival == 0) {
      if (now_ns() > end_ns) _exit(0);
    }
  }
  const int most = std::max(CPU_COUNT(&mask) / 2, 1);
  while (spare_cores() > most && now_ns() < end_ns) watch_load();
  for (const pid_t rival : rivals) {
    if (rival > 0) kill(rival, SIGKILL);
  }
  EXPECT_LE(spare_cores(), most);
}

}  // namespace
}  // namespace shunt::test
