// Programs that hang, crash or get wrong results on their own BLAS, and must not under Shunt. `make test`
// takes the hosts that have each defect. `make test-pitfalls` takes all, and `SHUNT_POLICY=host` too.
#include <iostream>

#include "backends/machine/job.hpp"
#include "tests/pitfalls/changing_plans.hpp"

namespace shunt::test {
namespace {

using Builds = std::vector<std::string>;
const Builds all_builds{"pthread", "openmp", "serial", "mkl", "blis"};

struct Round {
  Way way;
  bool is_thorough;
};
std::ostream& operator<<(std::ostream& stream, const Round& round) { return stream << round.way; }

class BadHost : public testing::TestWithParam<Round> {
 protected:
  // Leaves the report of each process in `folder`. Idle threads of the host do not spin, which on a loaded
  // machine would take seconds.
  static Outcome run_over(const std::string& build, Command command, const TempDir& folder) {
    std::string place = system_library("openblas-" + build), search = place;
    command.env = Environment{{"OMP_WAIT_POLICY", "passive"},
                              {"OPENBLAS_THREAD_TIMEOUT", "4"},
                              {"SHUNT_REPORT", folder / "%p.json"}} |
                  command.env;
    if (build == "mkl") {
      place = folder / "mkl";
      search = place + ":" + mkl_root() + "/lib";
      std::filesystem::create_directory(place);
      for (const char* name : {"/libblas.so.3", "/liblapack.so.3"})
        std::filesystem::create_symlink(mkl_library("libmkl_rt.so"), place + name);
      command.env["MKL_THREADING_LAYER"] = "GNU";
    }
    std::string lapack_place = place;
    if (build == "blis") {
      place = system_library("blis-openmp");
      lapack_place = system_library("lapack");
      search = place + ":" + lapack_place;
      command.env["OMP_NUM_THREADS"] = "2";
    }
    // Debian's libblas.so.3 finds its own build of OpenBLAS only from its own folder.
    const Way way = GetParam().way;
    command.env["LD_LIBRARY_PATH"] = way == Way::drop_in ? built("lib/shunt") + ":" + search : search;
    if (way == Way::drop_in)
      command.env["SHUNT_HOST"] = place + "/libblas.so.3:" + lapack_place + "/liblapack.so.3";
    return run_under(way, command);
  }

  struct Run : Recorded {
    std::string build, policy;
    std::vector<ParsedReport> childrens_reports;
  };

  // Under the default policy, and under one whose plans have to change, with the host among them.
  static std::vector<Run> survives(const std::vector<std::string>& argv, const Builds& with_the_defect,
                                   std::vector<std::string> policies = {"auto", "random"}) {
    if (GetParam().is_thorough && policies.front() == "auto") policies.emplace_back("host");
    std::vector<Run> runs;
    for (const std::string& build : GetParam().is_thorough ? all_builds : with_the_defect) {
      if (build == "mkl" && mkl_root().empty()) {
        std::cout << "note: MKLROOT names no MKL, so it is not tried as the host\n";
        continue;
      }
      for (const std::string& policy : policies) {
        SCOPED_TRACE((build + " under ").append(policy));
        const TempDir folder;
        const Environment env =
            policy == "auto" ? Environment{} : at_random() | Environment{{"SHUNT_POLICY", policy}};
        const Outcome outcome = run_over(build, {.argv = argv, .env = env, .timeout_s = 120}, folder);
        EXPECT_EQ(outcome.status, 0) << outcome;
        EXPECT_EQ(outcome.err, "");
        if (outcome.status != 0) continue;
        Run& run = runs.emplace_back(Run{{outcome, {}}, build, policy, {}});
        for (const std::string& name : names_in(folder.path())) {
          if (!name.ends_with(".json")) continue;
          const bool is_own = name == std::to_string(outcome.pid) + ".json";
          (is_own ? run.report : run.childrens_reports.emplace_back()) = read_report(folder / name);
        }
        const ParsedReport& report = run.report.rows.empty() ? run.childrens_reports.at(0) : run.report;
        EXPECT_GT(report.calls(), 0);
        if (policy != "random") continue;
        EXPECT_TRUE(changes_plans(report)) << report;
        EXPECT_THAT(report.backends(), AllOf(Contains("host"), Contains(Not("host"))));
      }
    }
    return runs;
  }

  static std::vector<std::string> hazards(const std::string& words) { return steps("hazards", words); }
};
INSTANTIATE_TEST_SUITE_P(, BadHost, testing::Values(Round{Way::preloaded, false}, Round{Way::drop_in, false}),
                         testing::PrintToStringParamName());
INSTANTIATE_TEST_SUITE_P(Long, BadHost,
                         testing::Values(Round{Way::preloaded, true}, Round{Way::drop_in, true}),
                         testing::PrintToStringParamName());

TEST_P(BadHost, TakesTheCallersRoundingAndFlushing) {
  survives(hazards("modes 2 modes-beside 1"), {"pthread", "openmp", "mkl", "blis"});
}

TEST_P(BadHost, TakesTheCallersRoundingInBatchesAndRegions) {
  survives(hazards("queued-modes 40"), {"pthread"}, {"host", "random"});
}

TEST_P(BadHost, AllowsAForkDuringAnotherThreadsCalls) { survives(hazards("forks mixed 2 4"), {"pthread"}); }

// The host's own, since `auto` would soon take them away from it.
TEST_P(BadHost, AllowsAForkDuringShortRepeats) {
  survives(hazards("forks tiny 4 30 forks short 2 10 forks swaps 2 30"), {"pthread"}, {"host"});
}

TEST_P(BadHost, LeavesAChildAndItsChildTheirThreads) {
  for (const Run& run : survives(hazards("generations"), {"pthread", "openmp", "blis"})) {
    SCOPED_TRACE(run.build + " under " + run.policy);
    ASSERT_EQ(run.childrens_reports.size(), 2);
    for (const ParsedReport& report : run.childrens_reports) {
      if (run.policy == "random") {
        EXPECT_GT(report.calls({.least_threads = 2}), 0) << report;
      }
    }
    if (run.build == "pthread" && usable_cores() > 1) {
      EXPECT_THAT(lines_of(run.out), AllOf(testing::SizeIs(3), Each(Not("1"))));
    }
  }
}

TEST_P(BadHost, ServesAChildWhoseParentUsedOnlyOpenMp) { survives(hazards("late-child"), {"openmp", "mkl"}); }

TEST_P(BadHost, RunsOnSmallStacks) {
  survives(hazards("stack 96 stack 128 coroutine 64"), {"pthread", "mkl"}, {"host", "random"});
  survives({"sh", "-c", "ulimit -s 128 && exec \"$0\" deep", fixture("hazards")}, {"pthread"});
}

TEST_P(BadHost, ServesConcurrentCallers) {
  survives(hazards("concurrent 4 100"), {"serial"});
  // A collision takes many calls, over which the threaded hosts would be slow.
  if (!GetParam().is_thorough) survives(hazards("concurrent 4 1500"), {"serial"}, {"host"});
}

TEST_P(BadHost, MayHaveItsThreadsChangedDuringCalls) { survives(hazards("counts 2 8"), {"openmp"}); }

TEST_P(BadHost, MultipliesNoThreadsInsideOpenMpOrTbb) {
  for (const auto& argv : {hazards("openmp 4 8"), steps("in_tbb")}) {
    for (const Run& run : survives(argv, {"pthread"})) {
      // The team, the pool, and the host's threads. GNU OpenMP cannot know that a thread is oneTBB's.
      const int host_teams = argv.size() == 1 && run.build != "pthread" ? 4 : 1;
      const int cores = static_cast<int>(std::max(sysconf(_SC_NPROCESSORS_ONLN), 2L));
      EXPECT_LE(std::stoi(run.out), 4 + (1 + host_teams) * (cores - 1))
          << run.build << " under " << run.policy;
    }
  }
}

TEST_P(BadHost, AllowsAnExitBesideCalls) {
  survives(hazards("exit mixed"), {"pthread"});
  for (int repeat = 0; repeat < 2; ++repeat) {
    for (const char* words : {"exit tiny", "exit short"}) survives(hazards(words), {"pthread"}, {"host"});
  }
}

TEST_P(BadHost, AllowsAnExitFromASignalHandler) {
  survives(hazards("deep exit-from-handler"), {"pthread"}, {"host", "random"});
}

TEST_P(BadHost, IsNoCancellationPoint) { survives(hazards("cancel 3 cancel-at-once"), {"pthread"}); }

TEST_P(BadHost, LetsAnErrorHandlerJumpOrThrow) { survives(hazards("escapes"), {"pthread", "serial"}); }

TEST_P(BadHost, KeepsWorkspacesFamiliesAndSigns) { survives(hazards("families 4"), {"pthread"}); }

// Only Shunt's own plans can be left midway: a threaded host's workers would go on.
TEST_P(BadHost, LetsASignalHandlerJumpOutOfASplitCall) {
  for (const Run& run : survives(hazards("jumps 4"), {"pthread"}, {"native", "openblas"}))
    EXPECT_GE(run.report.calls({.routine = "dgemm", .least_threads = 2}), 4) << run.report;
}

// MKL's threads look up their kernels, and so wait for the lock that the constructor holds.
TEST_P(BadHost, ServesAConstructorUnderDlopen) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  survives(steps("hazards", "open", {fixture("libracing.so")}), {"mkl"});
}

using SerialCopy = EachWay;
INSTANTIATE_EACH_WAY(SerialCopy);

TEST_P(SerialCopy, IsFreeAgainAfterASignalHandlerJumpsOutOfIt) {
  const Environment serial{
      {"SHUNT_BACKENDS", "openblas=" + system_library("openblas-serial/libopenblas.so.0")}};
  const Recorded run = record(GetParam(), {.argv = steps("hazards", "jumps 4"), .env = splitting() | serial},
                              reference_host());
  EXPECT_GE(run.report.calls({.routine = "dgemm", .backend = "openblas"}), 4) << run.report;
}

using Constructor = EachWay;
INSTANTIATE_EACH_WAY(Constructor);

// Not over MKL, which deadlocks by itself if another thread is making its first call of a routine.
TEST_P(Constructor, MayCallWhileAnotherThreadLoadsABackend) {
  const Recorded run = record(GetParam(),
                              {.argv = steps("hazards", "constructor", {fixture("libracing.so")}),
                               .env = {{"SHUNT_POLICY", "openblas"}, {"OPENBLAS_NUM_THREADS", "1"}}},
                              openblas_host());
  EXPECT_GT(run.report.calls({.backend = "openblas"}), 0) << run.report;
}

TEST_P(Constructor, KeepsOutOfAPrivateMkl) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  const Recorded run =
      record(GetParam(),
             {.argv = steps("hazards", "open", {fixture("libracing.so"), "families", "1"}),
              .env = splitting() | Environment{{"SHUNT_POLICY", "mkl"}, {"MKLROOT", mkl_root()}}},
             reference_host());
  EXPECT_THAT(run.report.backends({.routine = "dgesv"}), ElementsAre("host"));
  EXPECT_THAT(run.report.backends({.routine = "dsyevd"}), Contains("mkl"));
}

using LongCall = BadHost;
INSTANTIATE_TEST_SUITE_P(Long, LongCall,
                         testing::Values(Round{Way::preloaded, false}, Round{Way::drop_in, false}),
                         testing::PrintToStringParamName());

// It takes longer than a fork waits for a thread that is stuck.
TEST_P(LongCall, AllowsAFork) {
  for (const Run& run : survives(hazards("long-fork 6"), {"pthread", "openmp", "mkl"}, {"auto", "host"})) {
    if (run.policy == "auto") {
      EXPECT_THAT(run.childrens_reports.at(0).backends(), Contains(Not("host")));
    }
  }
}

}  // namespace
}  // namespace shunt::test
