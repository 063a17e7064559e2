// Task graphs on real threads. hwloc reads HWLOC_SYNTHETIC once, so each case needs a process of its own.
#include <gmock/gmock.h>
#include <link.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cfenv>
#include <random>
#include <thread>

#include "backends/machine/load.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/clock.hpp"
#include "backends/tasks/modes.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

constexpr float long_ns = 1e8;
constexpr int64_t patience_ns = 20'000'000'000;

template <class Body>
GraphRun run(const TaskGraph& graph, int threads, const GraphOptions& options, const Body& body) {
  return run_graph(graph, threads, body_of(body), options);
}

TaskGraph flat_graph(int tasks, float work_ns = long_ns) {
  TaskGraph graph;
  for (int i = 0; i < tasks; ++i) graph.add({.work_ns = work_ns});
  return graph;
}

TaskGraph random_graph(unsigned seed) {
  std::minstd_rand random(seed + 1);
  const auto below = [&](int limit) { return static_cast<int>(random() % limit); };
  TaskGraph graph;
  const int reach = 1 + below(200), most_edges = 1 + below(4), size = below(400);
  for (TaskId task = 0; task < size; ++task) {
    const auto earlier = [&] { return std::max(task - 1 - below(reach), no_task); };
    std::vector<TaskId> after(below(most_edges));
    std::ranges::generate(after, earlier);
    graph.add({.work_ns = 1e5F * static_cast<float>(1 + below(50)),
               .last_writer = below(2) == 0 ? earlier() : no_task},
              after);
  }
  return graph;
}

// Each task adds to plain memory what its predecessors left, so a wrong order, a repeat or a gap shows.
bool runs_right(const TaskGraph& graph, int threads, const GraphOptions& options) {
  const auto values = [&](int count) {
    std::vector<uint64_t> sums(graph.size());
    run(graph, count, options, [&](TaskId task) {
      if (count > 1 && task % 128 == 5) usleep(300);
      sums[task] += task + 1;
      for (const TaskId other : graph.predecessors(task)) sums[task] += 3 * sums[other];
    });
    return sums;
  };
  return values(threads) == values(1);
}

// Every task waits until all have started, so each is on a thread of its own.
template <class Work>
GraphRun run_together(int threads, const GraphOptions& options, const Work& work) {
  std::atomic<int> started{0};
  return run(flat_graph(threads), threads, options, [&](TaskId task) {
    ++started;
    EXPECT_TRUE(wait_until([&] { return started == threads; }, patience_ns));
    work(task);
  });
}

class Scheduler : public testing::TestWithParam<GraphOptions> {};
constexpr std::array<GraphOptions, 3> ways{
    {{GraphMode::batch, false}, {GraphMode::stream, false}, {GraphMode::stream, true}}};
constexpr std::array way_names{"batch", "stream", "arenas"};
INSTANTIATE_TEST_SUITE_P(Each, Scheduler, testing::ValuesIn(ways),
                         [](const auto& way) { return way_names[way.index]; });

TEST_P(Scheduler, RunsEachTaskOnceAfterItsPredecessors) {
  for (int seed = 0; seed < 150; ++seed)
    ASSERT_TRUE(runs_right(random_graph(seed), 2 + seed % 4, GetParam())) << seed;
  const GraphRun last = run_together(3, GetParam(), [](TaskId) {});
  EXPECT_THAT(last, testing::FieldsAre(3, GetParam().mode, GetParam().arenas));
}

TEST_P(Scheduler, StaysRightOnTwoPackagesOfEightChiplets) {
  setenv("HWLOC_SYNTHETIC", "package:2 numa:2 l3:4 core:2 pu:1", 1);
  for (int seed = 0; seed < 30; ++seed)
    ASSERT_TRUE(runs_right(random_graph(seed), 3 + seed, GetParam())) << seed;
  cpu_set_t allowed;
  sched_getaffinity(0, sizeof allowed, &allowed);
  const GraphRun last = run_together(32, GetParam(), [&](TaskId) {
    cpu_set_t own;
    sched_getaffinity(0, sizeof own, &own);
    CPU_OR(&own, &own, &allowed);
    EXPECT_TRUE(CPU_EQUAL(&own, &allowed));
  });
  EXPECT_EQ(last.threads, 32);
  EXPECT_EQ(run(flat_graph(50, 2000), 32, GetParam(), [](TaskId) {}).threads, 2)
      << "small, so on one chiplet";
}

TEST_P(Scheduler, WakesThreadsThatSleptThroughALongTask) {
  TaskGraph graph = flat_graph(1);
  for (int i = 0; i < 6; ++i) graph.add({.work_ns = long_ns, .last_writer = 0});
  std::atomic<int> started{0};
  run(graph, 3, GetParam(), [&](TaskId task) {
    if (task == 0) return void(usleep(20'000));
    ++started;
    EXPECT_TRUE(wait_until([&] { return started >= 3; }, patience_ns));
  });
}

TEST_P(Scheduler, KeepsTheCallersModesAndShowsOnlyTheTasksFlags) {
  volatile double one = 1, three = 3, zero = 0;
  const TaskGraph odd = flat_graph(99, 1e6F / 7);
  std::feclearexcept(FE_ALL_EXCEPT);
  errno = EDOM;
  run(odd, 2, GetParam(), [](TaskId) {});
  EXPECT_EQ(errno, EDOM);
  EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
  for (const TaskId raiser : {0, 1}) {
    std::fesetround(raiser == 0 ? FE_UPWARD : FE_DOWNWARD);
    std::array<double, 2> thirds{};
    std::feclearexcept(FE_ALL_EXCEPT);
    run_together(2, GetParam(),
                 [&](TaskId task) { thirds[task] = one / three + (task == raiser ? 1 / (one / zero) : 0); });
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), FE_DIVBYZERO | FE_INEXACT);
    EXPECT_THAT(thirds, testing::Each(one / three));
  }
}

TEST_P(Scheduler, ServesConcurrentCallersAndGraphsInsideTasks) {
  std::atomic<int> wrong{0};
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) {
    caller = std::jthread([&] {
      for (int seed = 0; seed < 20; ++seed) wrong += runs_right(random_graph(seed), 3, GetParam()) ? 0 : 1;
    });
  }
  callers.clear();
  run_together(2, GetParam(),
               [&](TaskId task) { wrong += runs_right(random_graph(task), 2, GetParam()) ? 0 : 1; });
  EXPECT_EQ(wrong, 0);
}

TEST_P(Scheduler, TakesAnyPrediction) {
  TaskGraph graph;
  for (int i = 0; i < 60; ++i) {
    const float work_ns = std::array{0.0F, -5.0F, NAN, INFINITY, 3e38F}[i % 5];
    graph.add({.work_ns = work_ns, .bytes = work_ns, .last_writer = std::max(i - 7, no_task)});
  }
  EXPECT_TRUE(runs_right(graph, 4, GetParam()));
  EXPECT_TRUE(runs_right({}, 4, GetParam()));
}

TEST(SchedulerThreads, AreNoMoreThanTheGraphOrTheMachineHasRoomFor) {
  const auto threads = [](const TaskGraph& graph) { return run(graph, 4, {}, [](TaskId) {}).threads; };
  TaskGraph chain;
  for (TaskId task = 0; task < 20; ++task) chain.add({.work_ns = long_ns, .last_writer = task - 1});
  EXPECT_EQ(threads(chain), 1);
  EXPECT_EQ(threads(flat_graph(20, 100)), 1);
  EXPECT_EQ(threads(flat_graph(20)), 4);
  last_spare_cores = 2;
  EXPECT_EQ(threads(flat_graph(20)), 2);
}

TEST(SchedulerArenas, StartNoThreadAndClaimNoName) {
  ASSERT_FALSE(run_together(2, {GraphMode::stream, false}, [](TaskId) {}).arenas);
  const ptrdiff_t before = thread_count();
  ASSERT_TRUE(run(random_graph(3), 2, {GraphMode::stream, true}, [](TaskId) {}).arenas);
  EXPECT_LE(thread_count(), before);
  for (const link_map* object = _r_debug.r_map; object != nullptr; object = object->l_next)
    EXPECT_THAT(object->l_name, testing::Not(testing::HasSubstr("libtbb")));
}

TEST(SchedulerArenas, AreLeftOutInAForkedChild) {
  const GraphOptions arenas{GraphMode::stream, true};
  ASSERT_TRUE(run_together(2, arenas, [](TaskId) {}).arenas);
  const pid_t child = fork();
  if (child == 0) {
    forget_pool();
    const GraphRun in_child = run_together(2, arenas, [](TaskId) {});
    _exit(in_child.threads == 2 && !in_child.arenas && runs_right(random_graph(3), 2, arenas) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

}  // namespace
}  // namespace shunt::test
