// A request for memory or a thread fails, at any point.
#include "backends/tasks/modes.hpp"
#include "tests/faults/fixtures/injector.hpp"
#include "tests/faults/hardship.hpp"

namespace shunt::test {
namespace {

using Attempt = std::function<Outcome(const Environment&)>;

Environment injecting(const std::string& kind, int64_t request = 0) {
  return {
      {"LD_PRELOAD", fixture("libinjector.so")}, {"FAULT_KIND", kind}, {"FAULT_AT", std::to_string(request)}};
}

// The numbers of a run's requests, or of those that are the first from their callers.
std::vector<int64_t> requests_of(const Attempt& attempt, bool only_new) {
  const Outcome survey = attempt(injecting("survey"));
  EXPECT_TRUE(succeeded(survey));
  std::vector<int64_t> requests;
  for (const std::string& line : lines_of(survey.out)) {
    if (line.starts_with("request ") && (!only_new || line.ends_with("new")))
      requests.push_back(std::stol(line.substr(line.find(' '))));
  }
  return requests;
}

constexpr size_t every_request = SIZE_MAX;

// `most_runs` is for each kind of fault. They go to requests with different callers, unless there is no limit
// and FAULT_STRIDE asks for every nth of all.
void sweep_faults(size_t most_runs, const Attempt& attempt) {
  const char* setting = most_runs == every_request ? std::getenv("FAULT_STRIDE") : nullptr;
  const std::vector<int64_t> requests = requests_of(attempt, setting == nullptr);
  const size_t stride =
      setting != nullptr ? std::max(std::stoul(setting), 1UL) : requests.size() / most_runs + 1;
  // Each case and kind starts elsewhere.
  size_t offset = std::hash<std::string>()(testing::UnitTest::GetInstance()->current_test_info()->name());
  int faults = 0, failures = 0;
  for (const std::string kind : {"once", "onward", "mappings"}) {
    for (size_t i = (offset += stride / 3) % stride; i < requests.size() && failures < 10; i += stride) {
      const Outcome outcome = attempt(injecting(kind, requests[i]));
      faults += outcome.out.find("fault at") != std::string::npos ? 1 : 0;
      if (outcome.status == 0) continue;
      ++failures;
      ADD_FAILURE() << "FAULT_KIND=" << kind << " FAULT_AT=" << requests[i] << ": " << outcome;
    }
  }
  EXPECT_GT(faults, 0);
}

class Faults : public EachPolicy {
 protected:
  static void sweep(size_t most_runs) {
    sweep_faults(most_runs, [](const Environment& faults) {
      const StoredFiles files;
      const Outcome outcome = run_every_call(way(), "faults", settings() | files.settings() | faults);
      EXPECT_TRUE(files.are_whole()) << testing::PrintToString(faults);
      return outcome;
    });
  }

  // Checking keeps calls out of queues, so only some cases have it.
  static Environment settings() {
    if (policy() == "verified") return {{"SHUNT_POLICY", "static"}, {"SHUNT_VERIFY", "1"}};
    return EachPolicy::settings();
  }
};
INSTANTIATE_EACH_POLICY(Faults, "auto", "random", "verified", "native", "openblas", "blis", "mkl");

TEST_P(Faults, AtSomeRequestsLeaveResultsRight) { sweep(3); }

using LongFaults = Faults;
INSTANTIATE_EACH_POLICY(LongFaults, "auto", "static", "random", "verified", "native", "xsmm", "openblas",
                        "blis", "mkl", "reference");

TEST_P(LongFaults, AtEachRequestLeaveResultsRight) { sweep(every_request); }

using Exhaustion = EachPolicy;
INSTANTIATE_EACH_POLICY(Exhaustion, "openblas", "blis", "mkl");

// The second round's plans are chosen already, so the library gets them with no memory to be had.
TEST_P(Exhaustion, InsideALibraryIsMetFromTheReserve) {
  const auto library_calls = [](const char* words) {
    const StoredFiles files;
    EXPECT_TRUE(succeeded(run_every_call(way(), words, settings() | files.settings() | injecting("onward"))));
    return read_report(files.report).calls({.routine = "dgemm", .backend = policy()});
  };
  EXPECT_EQ(library_calls("blas start-faults blas stop-faults"), 2 * library_calls("blas"));
}

// The loader's allocations do not come from the reserve, so none may wait for the middle of a call.
TEST(PrivateMkl, OpensAllItsPartsAtOnce) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  const auto openings = [](const char* words) {
    const Outcome outcome = run_every_call(
        Way::preloaded, words, {{"SHUNT_POLICY", "mkl"}, {"MKLROOT", mkl_root()}, {"LD_DEBUG", "files"}});
    return std::ranges::count_if(lines_of(outcome.err),
                                 testing::Matches(testing::ContainsRegex("opening file=.*libmkl_")));
  };
  EXPECT_GT(openings("one"), 0);
  EXPECT_EQ(openings("everything"), openings("one"));
}

class FaultsWhileStoring : public EachWay {
 protected:
  static void sweep(size_t most_runs) {
    const StoredFiles earlier;
    earlier.fill();
    sweep_faults(most_runs, [&](const Environment& faults) {
      const StoredFiles files;
      std::filesystem::copy(earlier.folder.path(), files.folder.path(),
                            std::filesystem::copy_options::recursive);
      const Outcome outcome =
          run_every_call(GetParam(), "product start-faults", files.settings_to_store() | faults);
      EXPECT_TRUE(files.are_whole()) << testing::PrintToString(faults);
      EXPECT_NE(files.learned(), "") << testing::PrintToString(faults);
      return outcome;
    });
  }
};
INSTANTIATE_EACH_WAY(FaultsWhileStoring);

TEST_P(FaultsWhileStoring, AtSomeRequestsLeaveWholeFiles) { sweep(6); }

using LongFaultsWhileStoring = FaultsWhileStoring;
INSTANTIATE_EACH_WAY(LongFaultsWhileStoring);

TEST_P(LongFaultsWhileStoring, AtEachRequestLeaveWholeFiles) { sweep(every_request); }

using FaultFixture = EachWay;
INSTANTIATE_EACH_WAY(FaultFixture);

TEST_P(FaultFixture, ReachesEveryKindOfPlan) {
  const auto report_under = [](const char* policy) {
    const StoredFiles files;
    EXPECT_TRUE(succeeded(
        run_every_call(GetParam(), "faults",
                       files.settings() | injecting("survey") | Environment{{"SHUNT_POLICY", policy}})));
    return read_report(files.report);
  };
  const ParsedReport native = report_under("native");
  std::vector<std::string> routines{"daxpy",  "dgemv",  "dgemm",  "dtrsm",          "dgesv",
                                    "dposv",  "dpptrf", "dgeqrf", "dorgqr",         "dsyevd",
                                    "dsytrd", "dsteqr", "dstemr", "dstebz",         "dsygst",
                                    "dsterf", "dgebrd", "dbdsqr", "dbdsdc",         "dgehrd",
                                    "dhseqr", "dstein", "dgghrd", "dhgeqz",         "dgemm_batch_strided",
                                    "dsytrf", "dtrsyl", "dpstrf", "shunt_matrix_mv"};
  if (GetParam() == Way::preloaded) routines.insert(routines.end(), {"cs_di_gaxpy", "cs_di_multiply"});
  for (const std::string& routine : routines)
    EXPECT_GT(native.calls({.routine = routine, .backend = "native"}), 0) << routine;
  EXPECT_GT(native.calls({.routine = "dposv", .least_threads = 2}), 0);
  EXPECT_GT(report_under("openblas").calls(split_gemm), 0);
}

// Also the child of the next case. Programs have to run for a while before they get arenas.
TEST(ArenaGraph, RunsEachTaskOnce) {
  TaskGraph graph;
  for (TaskId task = 0; task < 200; ++task)
    graph.add({.work_ns = 1e5, .last_writer = task >= 50 ? task - 50 : no_task});
  std::vector<int> runs(graph.size());
  const auto body = [&](TaskId task) { usleep(10), runs[task] += task < 50 || runs[task - 50] == 1 ? 1 : 2; };
  if (start_faults != nullptr) start_faults();
  run_graph(graph, 2, body_of(body), {.mode = GraphMode::stream, .arenas = true});
  if (stop_faults != nullptr) stop_faults();
  EXPECT_THAT(runs, Each(1));
}

Outcome run_arena_graph(const Environment& faults) {
  return run({.argv = {built("tests/faults_tests"), "--gtest_filter=ArenaGraph.*"}, .env = faults});
}

TEST(FaultsInArenas, AtSomeRequestsLoseNoTask) { sweep_faults(8, run_arena_graph); }
TEST(LongFaultsInArenas, AtEachRequestLoseNoTask) { sweep_faults(every_request, run_arena_graph); }

}  // namespace
}  // namespace shunt::test
