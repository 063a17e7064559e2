// Programs of CXSparse and CHOLMOD under the preload.
#include "tests/shim/sparse/sparse_runs.hpp"

namespace shunt::test {
namespace {

Recorded suite_sparse(const std::string& words, const Environment& env = under_policy("native")) {
  return as_without_shunt({.argv = steps("suite_sparse", words), .env = env});
}

using SuiteSparse = WithKernels;

TEST_F(SuiteSparse, CxsparseRunsByShuntsPlansAndFollowsItsArrays) {
  const Recorded run = suite_sparse("gaxpy multiply");
  for (const std::string kind : {"di", "dl", "ci", "cl"}) {
    EXPECT_EQ(native_calls(run, "cs_" + kind + "_gaxpy"), 4) << run.report;
    EXPECT_EQ(run.report.calls({.routine = "cs_" + kind + "_multiply", .algorithm = "spgemm"}), 3);
  }
}

TEST_F(SuiteSparse, CholmodRunsByShuntsPlansAndLeavesTheSameCommon) {
  const Recorded run =
      suite_sparse("sdmult d 32 sdmult z 32 sdmult d 64 sdmult z 64 ssmult d 32 ssmult d 64");
  for (const std::string prefix : {"cholmod_", "cholmod_l_"}) {
    EXPECT_EQ(native_calls(run, prefix + "sdmult"), 72) << run.report;
    // Before 5.2, CHOLMOD keeps the 8 that ask for a sorted triangle.
    EXPECT_THAT(native_calls(run, prefix + "ssmult"), AnyOf(16, 24));
  }
}

// CHOLMOD's own result is wrong there.
TEST_F(SuiteSparse, ScalesByAComplexBetaItself) {
  const Recorded run = record(Way::preloaded, {.argv = steps("suite_sparse", "complex-beta sdmult z 32"),
                                               .env = {{"SHUNT_VERIFY", "1"}}});
  EXPECT_GE(native_calls(run), 12) << run.report;
  EXPECT_EQ(run.err, "");
}

TEST_F(SuiteSparse, SharesLargeProductsAmongThreads) {
  const Recorded run =
      record(Way::preloaded, {.argv = steps("suite_sparse", "order 2000 small-stack"),
                              .env = under_policy("native/csr/2,*multiply=native/spgemm/2")});
  EXPECT_EQ(run.report.calls({.routine = "cs_di_gaxpy", .least_threads = 2}), 4) << run.report;
  EXPECT_GE(run.report.calls({.routine = "cs_di_multiply", .least_threads = 2}), 2);
}

TEST_F(SuiteSparse, KeepsToOneThreadIfAsked) {
  for (const char* variable : {"SHUNT_THREADS", "OMP_NUM_THREADS"}) {
    const Recorded run = record(Way::preloaded, {.argv = steps("suite_sparse", "order 2000 small-stack"),
                                                 .env = {{"SHUNT_POLICY", "native"}, {variable, "1"}}});
    EXPECT_EQ(native_calls(run), 7);
    EXPECT_EQ(run.report.calls({.least_threads = 2}), 0) << run.report;
  }
}

TEST_F(SuiteSparse, LeavesErrorsOverlapsAndUnpackedMatricesToTheHost) {
  const Recorded run = suite_sparse("misuse-cxsparse misuse-cholmod");
  EXPECT_THAT(run.out, HasSubstr("caught -4"));
  EXPECT_EQ(run.report.calls({.routine = "cholmod_ssmult"}), 3);
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
}

TEST_F(SuiteSparse, PoliciesApplyByRoutine) {
  EXPECT_THAT(suite_sparse("gaxpy multiply sdmult d 32 ssmult d 32", under_policy("host")).report.backends(),
              ElementsAre("host"));
  const Recorded run = suite_sparse("gaxpy multiply", under_policy("native, CS_?L_*=host, cs_ci_gaxpy=host"));
  EXPECT_EQ(native_calls(run), 4 + 3 + 3) << run.report;
}

TEST_F(SuiteSparse, WorksWhileItLearnsAmongThreadsAndForks) {
  for (const char* policy : {"auto", "static", "native/csr/2"})
    EXPECT_EQ(suite_sparse("forks", under_policy(policy)).report.calls(), 120) << policy;
}

TEST_F(SuiteSparse, LeavesTinyProductsToTheHostUnlessAPolicyInsists) {
  EXPECT_EQ(suite_sparse("order 40 gaxpy", under_policy("auto")).report.calls({.backend = "host"}), 16);
  EXPECT_EQ(native_calls(suite_sparse("order 40 gaxpy")), 16);
}

TEST_F(SuiteSparse, KeepsErrnoAndTheFlags) {
  for (const char* share : {"0", "1"})
    EXPECT_EQ(suite_sparse("state", {{"SHUNT_VERIFY", share}}).report.calls(), 100);
}

TEST_F(SuiteSparse, WaitsForADeferredRegion) {
  const Recorded run = record(Way::preloaded, {.argv = steps("suite_sparse", "region")});
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 1);
}

TEST_F(SuiteSparse, ReportsRowsNonzerosAndFormat) {
  const TempDir folder;
  const Command command{.argv = steps("suite_sparse", "order 40 gaxpy sdmult d 32 order 300 region"),
                        .env = under_policy("native/csr")};
  const auto table_for = [&](const std::string& target) {
    return run_under(Way::preloaded,
                     {.argv = command.argv, .env = command.env | Environment{{"SHUNT_REPORT", target}}})
        .err;
  };
  EXPECT_THAT(table_for("stderr"), testing::ContainsRegex("routine +flags +m +n +k +nonzeros +calls"));
  table_for(folder / "r.json");
  const std::string table = run({.argv = {built("bin/shunt"), "report", "--all", folder / "r.json"}}).out;
  EXPECT_THAT(table,
              testing::ContainsRegex("cs_di_gaxpy +N +40 +10 +0 +39 +4 +[-0-9.x* ]+  native csr[ \n]"));
  EXPECT_THAT(table, testing::ContainsRegex("cholmod_sdmult +NSU +40 +40 +5 +[0-9]+ +6 "));
  EXPECT_THAT(table, testing::ContainsRegex("dgemm +NN +20 +20 +20 +- +1 "));
  for (const ParsedReport::Row& row : read_report(folder / "r.json").rows)
    EXPECT_EQ(row.nonzeros.has_value(), row.routine != "dgemm");
}

TEST_F(SuiteSparse, VerifyingRaisesNoFalseAlarm) {
  const Command command{
      .argv = steps("suite_sparse", "gaxpy multiply sdmult z 64 ssmult d 32"),
      .env = under_policy("native") | Environment{{"SHUNT_VERIFY", "1"}, {"SHUNT_REPORT", "stderr"}}};
  const Outcome outcome = run_under(Way::preloaded, command);
  EXPECT_EQ(outcome.out, run_under(Way::without_shunt, command).out);
  EXPECT_THAT(line_of_checks(outcome),
              testing::MatchesRegex("8[08] calls checked against the host; all agreed\\."))
      << outcome;
}

Outcome probe(const std::string& library, const std::string& words, const Environment& more = {}) {
  std::vector<std::string> argv = steps("sparse_prober", words);
  if (!library.empty()) argv.insert(argv.begin() + 1, {"open", library});
  return run_under(Way::preloaded, {.argv = argv, .env = under_policy("native") | more});
}

TEST_F(SuiteSparse, FindsAHostThatWasOpenedLocally) {
  const Outcome outcome = probe(system_library("libcxsparse.so"), "gaxpy multiply", {{"SHUNT_LOG", "info"}});
  EXPECT_EQ(outcome.out, "10\n9\n");
  EXPECT_THAT(outcome.err, HasSubstr("libcxsparse.so of cs_dl_multiply\n"));
}

TEST_F(SuiteSparse, OnlyForwardsToAHostThatItDoesNotKnow) {
  EXPECT_EQ(probe(fixture("libother_suite_sparse.so"), "gaxpy sdmult").out, "42\n43\n");
}

TEST_F(SuiteSparse, ItsNamesDoWhatTheyCanWithoutAHost) {
  const Outcome outcome = probe("", "gaxpy multiply sdmult");
  EXPECT_EQ(outcome.out, "10\nnone\n0\n");
  EXPECT_THAT(lines_of(outcome.err),
              ElementsAre(HasSubstr("cs_dl_multiply fails: it needs its own library")));
}

TEST_F(SuiteSparse, VerifyingGivesTheHostsResultsAndRetiresThePlans) {
  const std::string other = fixture("libother_suite_sparse.so"),
                    calls = "wide-gaxpy multiply wide-gaxpy multiply";
  ASSERT_EQ(probe(other, calls).out, "10\n9\n10\n9\n");
  const Outcome outcome = probe(other, calls, {{"SHUNT_VERIFY", "1"}});
  EXPECT_EQ(outcome.out, "44\n45\n44\n45\n");
  EXPECT_THAT(lines_of(outcome.err), ElementsAre(HasSubstr("cs_dl_gaxpy 1 1 by native/csr disagrees"),
                                                 HasSubstr("cs_dl_multiply 1 1 by native/spgemm disagrees")));
}

}  // namespace
}  // namespace shunt::test
