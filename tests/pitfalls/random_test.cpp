// The programs of tests/shim again, while each call draws its plan anew.
#include "tests/pitfalls/changing_plans.hpp"

namespace shunt::test {
namespace {

class ChangingPlans : public EachWay {
 protected:
  static Recorded run_of(const std::vector<std::string>& argv, const Host& host = openblas_host(),
                         const Environment& more = {}) {
    const Environment quiet{{"OPENBLAS_THREAD_TIMEOUT", "4"}};
    Recorded run = record(GetParam(), {.argv = argv, .env = at_random() | quiet | more}, host);
    EXPECT_EQ(run.err, "");
    EXPECT_TRUE(changes_plans(run.report)) << run.report;
    return run;
  }

  // Four times over, so that shapes repeat.
  static std::string often(const std::string& words) {
    return words + " " + words + " " + words + " " + words;
  }

  static constexpr const char* work =
      "gemm 130 130 130 12 cblas-gemm 4 4 4 30 solve 100 eigenvalues 40 vectors";
};
INSTANTIATE_EACH_WAY(ChangingPlans);

TEST_P(ChangingPlans, AreCountedOnceThoughTheHostCallsItself) {
  for (const Host& host :
       {reference_host(), Host{system_library("blis-serial/libblas.so.3"), reference_host().lapack}}) {
    const Recorded run = run_of(steps("calls", work), host);
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .nested = false}), 42) << run.report;
    EXPECT_GT(run.report.calls({.routine = "dgemm", .backend = "host", .nested = false}), 0) << run.report;
  }
}

TEST_P(ChangingPlans, ServeAModuleThatWasOpenedLocallyAndClosed) {
  const std::string plugin = fixture("libplugin.so");
  std::vector<std::string> words;
  for (int round = 0; round < 3; ++round) words.insert(words.end(), {"work", plugin, "130", "close", plugin});
  words.emplace_back("libraries");
  const Recorded run = run_of(steps("loader", "", words));
  EXPECT_EQ(run.report.calls({.routine = "dgemm", .nested = false}), 6) << run.report;
  for (const char* name : {"libhwloc", "libtbb", "libunwind", "libblis", "libmkl"})
    EXPECT_THAT(run.out, Not(HasSubstr(name)));
}

TEST_P(ChangingPlans, LeaveTheProgramItsAllocatorExceptionsAndSymbols) {
  Environment env{{"LD_PRELOAD", system_library("libjemalloc.so.2")}};
  if (!mkl_root().empty()) env["MKLROOT"] = mkl_root();
  const Recorded run =
      run_of(steps("calls", std::string(work) + " throw owner malloc owner _Unwind_RaiseException "
                                                "owner backtrace owner bli_init owner MKL_Get_Version"),
             openblas_host(), env);
  EXPECT_THAT(lines_of(run.out), ElementsAre("caught", HasSubstr("jemalloc"), HasSubstr("libgcc_s"),
                                             HasSubstr("libc.so"), "none", "none"));
  run_of(steps("calls_asan", work));
}

TEST_P(ChangingPlans, LeaveTheEnvironmentAndTheLengthsOfStrings) {
  EXPECT_EQ(run_of(steps("hazards", "surroundings 2")).out, "32\n");
}

// Each stage of the program has a size of its own.
TEST_P(ChangingPlans, ServeConstructorsAndDestructors) {
  const Recorded run = record(GetParam(), {.argv = steps("lifetime"), .env = at_random()}, openblas_host());
  EXPECT_EQ(run.report.calls(), 8);
  EXPECT_GT(run.report.backends().size(), 1) << run.report;
}

TEST_P(ChangingPlans, LeaveAShellThatTheProgramStartsAlone) {
  const Recorded run = run_of(steps("calls", work, {"shell", "echo a | cat", "gemm", "4", "4", "4", "1"}));
  EXPECT_EQ(run.out, "a\n");
  EXPECT_EQ(run.report.calls({.routine = "dgemm", .nested = false}), 43) << run.report;
}

TEST_P(ChangingPlans, CallTheErrorHandlerOnceOverAnyHost) {
  const Host blis{system_library("blis-serial/libblas.so.3"), reference_host().lapack};
  for (const Host& host : {openblas_host(), blis}) {
    const Recorded run =
        run_of(steps("handler", "good fortran good jump cblas good throw lapack good"), host);
    EXPECT_THAT(lines_of(run.out), ElementsAre("DGEMM 1", "DGEMM 3", "DGEMM 13", "DGEMV 8", "DTRSM 9",
                                               "cblas_dgemm 1", "cblas_dgemm 3", "cblas_dgemm 4",
                                               "cblas_dgemm 14", "DGETRF 4", "caught", "DSYEV 2", "caught"));
  }
}

TEST_P(ChangingPlans, ReturnComplexValuesAsTheHostDoes) {
  run_of(steps("complex_dots"));
  // Those of a host with Intel's convention are only forwarded.
  const Recorded run =
      record(GetParam(), {.argv = steps("intel_dots"), .env = at_random()}, {fixture("libintel_host.so")});
  EXPECT_EQ(run.report.calls({.routine = "zdotc", .backend = "host"}), 1000) << run.report;
}

TEST_P(ChangingPlans, ServeWideIntegers) {
  run_of(steps("calls_wide", std::string(work) + " wide-stride"),
         wide_host("openblas64-pthread", "openblas64-pthread"));
}

TEST_P(ChangingPlans, KeepTheCallersAffinityErrnoAndFlags) {
  run_of(steps("callers", "thread-state 2000"), reference_host());
}

// Over the reference, so that no fault is the host's.
TEST_P(ChangingPlans, TakeAwkwardOperands) {
  const Recorded run = run_of(
      steps("numbers", "increments special-values far-columns " + often("norms pivots")), reference_host());
  for (const char* routine : {"dnrm2", "dgetrf"})
    EXPECT_TRUE(changes_plans(run.report, routine)) << routine << run.report;
}

TEST_P(ChangingPlans, StayInsideArraysAndTriangles) {
  run_of(steps("numbers", often("products") + " triangles"), reference_host());
}

TEST_P(ChangingPlans, LeaveDisputedResultsToTheHost) {
  const Command command{.argv = steps("numbers", "disputed " + often("norms")),
                        .env = {{"OPENBLAS_NUM_THREADS", "1"}}};
  EXPECT_EQ(run_of(command.argv, openblas_host(), command.env).out,
            run_under(Way::without_shunt, command, openblas_host()).out);
}

// OpenBLAS's calls nothing by name.
TEST_P(ChangingPlans, IncludeSomeForTheSolverThatTheHostHasRewritten) {
  EXPECT_TRUE(changes_plans(run_of(steps("hazards", "deep")).report, "dgesv"));
}

// The default policy leaves the reference as soon as a library has paid for its loading.
TEST_P(ChangingPlans, ComeFromTheDefaultPolicyToo) {
  const Recorded run = record(
      GetParam(),
      {.argv = steps("hazards", "modes 8 families 2 generations"), .env = {{"SHUNT_BACKENDS", "openblas"}}},
      reference_host());
  EXPECT_TRUE(changes_plans(run.report)) << run.report;
}

TEST(RenamedPlans, ChangeForEachFamilyOfNames) {
  const std::array<std::array<const char*, 3>, 3> families{
      {{"scipy_", "", "32"}, {"", "64_", "64"}, {"scipy_", "64_", "64"}}};
  for (const auto& [prefix, suffix, bits] : families) {
    const Recorded run = record(
        Way::preloaded, {.argv = steps("families", "",
                                       {fixture("librenamed.so"), prefix, suffix, bits, "limited", "2", "150",
                                        "limited", "2", "150", "limited", "2", "150", "limited", "2", "150"}),
                         .env = at_random()});
    EXPECT_TRUE(changes_plans(run.report)) << run.report;
  }
}

// A newer libxsmm would need a newer glibc, and the program may bring its own libstdc++.
TEST(Engine, NeedsOnlyTheCLibrary) {
  const Outcome headers =
      run({.argv = {"objdump", "--private-headers", built("lib/shunt/private/engine.so")}});
  std::vector<std::string> needed = lines_of(headers.out);
  std::erase_if(needed, [](const std::string& line) { return line.find("NEEDED") == std::string::npos; });
  EXPECT_THAT(needed, AllOf(Not(IsEmpty()),
                            Each(AnyOf(HasSubstr("libc.so"), HasSubstr("libm.so"), HasSubstr("ld-linux")))));
}

}  // namespace
}  // namespace shunt::test
