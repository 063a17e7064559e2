// Where tasks go and whom an idle team robs, on hwloc's synthetic topologies. One thread plays every seat, so
// nothing depends on timing. hwloc reads HWLOC_SYNTHETIC once, so each case needs a process of its own.
#include <gmock/gmock.h>

#include <cstring>
#include <numeric>

#include "backends/library/chiplets.hpp"
#include "backends/tasks/batch.hpp"
#include "backends/tasks/stream.hpp"

namespace shunt::test {
namespace {

using testing::ElementsAre;
using testing::UnorderedElementsAre;

constexpr int cores_per_chiplet = 2;
constexpr float task_ns = 1e6;

// Each count is of one in the level above.
struct Machine {
  int packages, nodes, chiplets;
};

std::vector<Chiplet> synthetic(const Machine& machine) {
  const std::string description = "package:" + std::to_string(machine.packages) +
                                  " numa:" + std::to_string(machine.nodes) +
                                  " l3:" + std::to_string(machine.chiplets) + " core:2 pu:1";
  setenv("HWLOC_SYNTHETIC", description.c_str(), 1);
  cpu_set_t all;
  std::memset(&all, 0xff, sizeof all);
  return find_chiplets(all);
}

// The caller sits on the last chiplet but one, so that teams and chiplets have different numbers.
class Placement : public testing::TestWithParam<Machine> {
 protected:
  // 0 on one chiplet, 1 in a node, 2 in a package, and 3 otherwise. From the description, and not from hwloc.
  int steps_between(int team, int other) const {
    const size_t a = seating.chiplet_of(team), b = seating.chiplet_of(other);
    const size_t node = GetParam().chiplets, package = node * GetParam().nodes;
    return (a != b ? 1 : 0) + (a / node != b / node ? 1 : 0) + (a / package != b / package ? 1 : 0);
  }

  // A task for each seat, and then for each of those, one that rewrites its data, in the opposite order.
  void add_rewritten_tasks() {
    for (int seat = 0; seat < crew.threads; ++seat) graph.add({.work_ns = task_ns});
    for (TaskId task = crew.threads - 1; task >= 0; --task)
      graph.add({.work_ns = task_ns, .last_writer = task});
    outline.read(graph);
  }

  // `take()` is a thief's, and `owners` has the team of each task of the first wave.
  template <class Take>
  void expect_nearest_first(int thief, const std::vector<int>& owners, Take take) const {
    std::vector<int> steps;
    for (TaskId task = take(); task != no_task; task = take())
      steps.push_back(steps_between(thief, owners.at(task)));
    EXPECT_EQ(steps.size(), owners.size());
    EXPECT_TRUE(std::ranges::is_sorted(steps)) << testing::PrintToString(steps);
  }

  const int teams = GetParam().packages * GetParam().nodes * GetParam().chiplets;
  const Seating seating{synthetic(GetParam()), static_cast<size_t>(teams - 2)};
  const Crew crew = {&seating, (teams * cores_per_chiplet)};
  TaskGraph graph;
  Outline outline;
  Batch batch;
  Stream stream;
};
constexpr std::array<Machine, 4> machines{{{1, 1, 2}, {1, 2, 3}, {2, 1, 8}, {2, 4, 2}}};
INSTANTIATE_TEST_SUITE_P(On, Placement, testing::ValuesIn(machines), [](const auto& each) {
  const Machine& machine = each.param;
  return std::to_string(machine.packages) + "x" + std::to_string(machine.nodes) + "x" +
         std::to_string(machine.chiplets);
});

TEST_P(Placement, SeatsTheCallersChipletFirstAndThenTheNearest) {
  ASSERT_EQ(seating.all_teams(), teams);
  EXPECT_EQ(seating.chiplet_of(0), teams - 2);
  EXPECT_EQ(seating.teams(cores_per_chiplet), 1);
  for (int seat = 1; seat < crew.threads; ++seat)
    EXPECT_LE(steps_between(0, seating.team_of(seat - 1)), steps_between(0, seating.team_of(seat)));
  for (int team = 0; team < teams; ++team) {
    for (int other = 0; other < teams; ++other)
      EXPECT_EQ(static_cast<int>(seating.distance(team, other)), steps_between(team, other));
  }
}

TEST_P(Placement, KeepsASmallJobOnTheCallersChiplet) {
  const auto teams_for = [&](int64_t work_ns) {
    return seating.teams(
        useful_threads({.work_ns = work_ns, .path_ns = 100}, crew.threads, seating.home_cores()));
  };
  EXPECT_EQ(teams_for(50'000), 1);
  EXPECT_EQ(teams_for(50'000'000), teams);
}

TEST_P(Placement, DealsATaskToTheSeatThatLastWroteItsData) {
  add_rewritten_tasks();
  batch.prepare(outline, crew);
  for (int seat = 0; seat < crew.threads; ++seat) {
    ASSERT_EQ(batch.group(0, seat).size(), 1);
    ASSERT_EQ(batch.group(1, seat).size(), 1);
    EXPECT_EQ(graph[batch.group(1, seat)[0]].last_writer, batch.group(0, seat)[0]);
  }
}

TEST_P(Placement, StreamsATaskToTheTeamThatLastWroteItsData) {
  for (int seat = 0; seat < crew.threads; ++seat) graph.add({.work_ns = task_ns});
  // Each waits for all the first tasks, so the last of those to end makes all of them ready.
  std::vector<TaskId> first(crew.threads);
  std::iota(first.begin(), first.end(), 0);
  for (const TaskId task : first) graph.add({.work_ns = task_ns, .last_writer = task}, first);
  outline.read(graph);
  stream.prepare(outline, crew);
  std::vector<int> writers(crew.threads, -1);
  TaskId kept = no_task;
  for (int seat = 0; seat < crew.threads; ++seat) {
    Stream::Member member = stream.member(seat);
    const TaskId task = stream.take(member.team, false);
    ASSERT_THAT(first, testing::Contains(task));
    writers[task] = member.team;
    kept = stream.finish(task, member);
  }
  ASSERT_NE(kept, no_task);
  EXPECT_EQ(writers[graph[kept].last_writer], seating.team_of(crew.threads - 1));
  int taken = 1;
  for (int team = 0; team < teams; ++team) {
    for (TaskId task = stream.take(team, false); task != no_task; task = stream.take(team, false), ++taken)
      EXPECT_EQ(writers[graph[task].last_writer], team);
  }
  EXPECT_EQ(taken, crew.threads);
}

TEST_P(Placement, StealsFromTheNearestTeamFirstInABatch) {
  add_rewritten_tasks();
  for (int thief = 0; thief < crew.threads; ++thief) {
    batch.prepare(outline, crew);
    std::vector<int> owners(crew.threads);
    for (int seat = 0; seat < crew.threads; ++seat)
      owners.at(batch.group(0, seat)[0]) = seating.team_of(seat);
    expect_nearest_first(seating.team_of(thief), owners, [&] { return batch.take(0, thief, true); });
  }
}

TEST_P(Placement, StealsFromTheNearestTeamFirstInAStream) {
  add_rewritten_tasks();
  std::vector<int> owners(crew.threads);
  stream.prepare(outline, crew);
  for (int team = 0; team < teams; ++team) {
    for (int i = 0; i < cores_per_chiplet; ++i) owners.at(stream.take(team, false)) = team;
    EXPECT_EQ(stream.take(team, false), no_task) << "it looks no further until it is told to";
  }
  for (int thief = 0; thief < teams; ++thief) {
    stream.prepare(outline, crew);
    expect_nearest_first(thief, owners, [&] { return stream.take(thief, true); });
  }
}

TEST(Stealing, FollowsTheFirmwaresLatenciesAmongTheNodesOfAPackage) {
  std::vector<Chiplet> chiplets = synthetic({1, 4, 1});
  ASSERT_EQ(chiplets.size(), 4);
  chiplets[0].latencies = {10, 16, 22, 12};
  const Seating seating(chiplets, 0);
  std::vector<size_t> victims;
  for (const int team : seating.nearest_first(0)) victims.push_back(seating.chiplet_of(team));
  EXPECT_THAT(victims, ElementsAre(0, 3, 1, 2));
}

TEST(Dealing, BalancesTheGroupsLongestFirst) {
  const Seating seating(synthetic({1, 1, 1}), 0);
  TaskGraph graph;
  for (const float ms : {1.0F, 2.0F, 3.0F, 4.0F, 5.0F, 7.0F}) graph.add({.work_ns = ms * task_ns});
  Outline outline;
  outline.read(graph);
  Batch batch;
  batch.prepare(outline, {&seating, 2});
  const auto group = [&](int seat) {
    return std::vector(batch.group(0, seat).begin(), batch.group(0, seat).end());
  };
  EXPECT_THAT((std::array{group(0), group(1)}),
              UnorderedElementsAre(ElementsAre(5, 2, 0), ElementsAre(4, 3, 1)));
}

TEST(Streaming, StartsTheLongestPathFirst) {
  const Seating seating(synthetic({1, 1, 1}), 0);
  TaskGraph graph;
  for (const float ms : {2.0F, 1.0F, 3.0F}) graph.add({.work_ns = ms * task_ns});
  graph.add({.work_ns = 5 * task_ns, .last_writer = 1});
  Outline outline;
  outline.read(graph);
  Stream stream;
  stream.prepare(outline, {&seating, 2});
  const auto take = [&] { return stream.take(0, true); };
  EXPECT_THAT((std::array{take(), take(), take(), take()}), ElementsAre(1, 2, 0, no_task));
}

}  // namespace
}  // namespace shunt::test
