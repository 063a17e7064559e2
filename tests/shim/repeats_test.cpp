// What Shunt remembers of a call site must give way when the calls or the settings change.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

// Of the fixture's `variants`. The host keeps the calls whose alpha is 0.
constexpr uint64_t calls_per_count = 34, plannable_per_count = 30;

using Repeats = EachPolicy;
INSTANTIATE_EACH_POLICY(Repeats, "auto", "native", "host", "openblas", "xsmm");

TEST_P(Repeats, FollowEachChangeOfArgumentsAndAreCountedByShape) {
  const Recorded run = record(way(), {.argv = steps("repeats", "variants 5000"), .env = settings()});
  uint64_t four_rows = 0, transposed = 0;
  for (const auto& row : run.report.rows) {
    four_rows += row.m == 4 ? row.calls : 0;
    transposed += row.flags == "TN" ? row.calls : 0;
  }
  EXPECT_EQ(run.report.calls(), calls_per_count * 5000);
  EXPECT_EQ(four_rows, 2 * 5000);
  EXPECT_EQ(transposed, 2 * 5000);
  if (forced() && policy() != "host") {
    EXPECT_EQ(run.report.calls({.backend = policy()}), plannable_per_count * 5000) << run.report;
  }
}

// Slots are shared differently then.
TEST_P(Repeats, AreRightWithoutAReport) {
  const Outcome outcome = run_under(way(), {.argv = steps("repeats", "variants 5000"), .env = settings()});
  EXPECT_EQ(outcome.status, 0) << outcome;
}

using ShortVectors = EachWay;
INSTANTIATE_EACH_WAY(ShortVectors);

TEST_P(ShortVectors, GoStraightToAKernelUnlessTheyAreStridedOrAlphaIsZero) {
  const Command command{.argv = steps("repeats", "vectors 15000"), .env = {{"SHUNT_POLICY", "native"}}};
  const ParsedReport report = record(GetParam(), command, reference_host()).report;
  EXPECT_EQ(report.calls(), 6 * 15000) << report;
  EXPECT_EQ(report.calls({.routine = "daxpy", .backend = "native"}), 2 * 8000) << report;
  EXPECT_EQ(report.calls({.routine = "zdotc", .backend = "native"}), 15000) << report;
  EXPECT_EQ(run_under(GetParam(), command, reference_host()).status, 0);
}

TEST_P(ShortVectors, FollowLengthsThatNeverRepeat) {
  for (const char* policy : {"native", "auto"}) {
    const Command command{.argv = steps("repeats", "triangle 100"), .env = {{"SHUNT_POLICY", policy}}};
    EXPECT_EQ(run_under(GetParam(), command, reference_host()).status, 0);
    const ParsedReport report = record(GetParam(), command, reference_host()).report;
    EXPECT_EQ(report.calls(), 60 * 102) << report;
    EXPECT_EQ(std::ranges::count(report.rows, 60, &ParsedReport::Row::calls), 102) << report;
  }
}

TEST_P(ShortVectors, FollowMatricesThatNeverRepeatUpToTheirLeadingDimension) {
  for (const char* policy : {"native", "auto", "host"}) {
    const Outcome outcome =
        run_under(GetParam(), {.argv = steps("repeats", "corners 22"), .env = {{"SHUNT_POLICY", policy}}},
                  reference_host());
    EXPECT_EQ(outcome.status, 0) << policy << outcome;
  }
}

using Inner = EachWay;
INSTANTIATE_EACH_WAY(Inner);

TEST_P(Inner, CallsOfASchurDriverArePlannedWithoutTrials) {
  const Recorded run = record(GetParam(), {.argv = steps("repeats", "spectra 200 8")}, reference_host());
  EXPECT_THAT(run.report.backends({.routine = "dgemm", .nested = true}), Contains(Not("host"))) << run.report;
}

TEST_P(Inner, CallsOfLahqrKeepTheirPlans) {
  const Command command{.argv = steps("repeats", "lahqr"), .env = {{"SHUNT_POLICY", "random"}}};
  const Recorded run = record(GetParam(), command, reference_host());
  EXPECT_EQ(run.report.calls({.routine = "dlahqr"}), 50) << run.report;
  EXPECT_GT(run.report.calls({.routine = "dnrm2", .nested = true}), 1000) << run.report;
}

TEST_P(Inner, BlasCallsOfASmallSchurDriverAreRecordedAndLeftToTheHost) {
  const Command command{.argv = steps("repeats", "spectra 100 3"), .env = {{"SHUNT_POLICY", "native"}}};
  const Recorded run = record(GetParam(), command, reference_host());
  EXPECT_GT(run.report.calls({.routine = "dgemm", .nested = true}), 0) << run.report;
  for (const char* stage : {"dgehrd", "dorgqr", "dhseqr"})
    EXPECT_EQ(run.report.calls({.routine = stage, .backend = "native"}), 3) << run.report;
  EXPECT_EQ(run.report.calls({.backend = "native"}), 3 * 3) << run.report;
}

TEST_P(Inner, VectorCallsAreMergedInALargeReportAndStillCounted) {
  const auto report = [](const char* words) {
    return record(GetParam(), {.argv = steps("calls", words), .env = {{"SHUNT_POLICY", "host"}}},
                  reference_host())
        .report;
  };
  const ParsedReport few = report("eigenvalues 20"), once = report("eigenvalues 300"),
                     twice = report("eigenvalues 300 eigenvalues 300");
  const auto is_merged = testing::Field(&ParsedReport::Row::merged, true);
  EXPECT_THAT(few.rows, Not(Contains(is_merged)));
  EXPECT_THAT(twice.rows, Contains(is_merged));
  EXPECT_EQ(twice.calls(), 2 * once.calls());
}

using Api = EachWay;
INSTANTIATE_EACH_WAY(Api);

TEST_P(Api, TellsTheVersionWithoutOpeningAnything) {
  const Outcome outcome =
      run_under(GetParam(), {.argv = steps("repeats", "version"), .env = {{"SHUNT_LOG", "loud"}}});
  EXPECT_EQ(outcome.out + outcome.err, SHUNT_VERSION "\n");
}

TEST_P(Api, ChangesThePolicyOfLaterCallsAndBack) {
  const Recorded run = record(
      GetParam(),
      {.argv = steps("repeats", "variants 100 policy HOST,dgemm=xsmm variants 1000 no-policy variants 100"),
       .env = {{"SHUNT_POLICY", "host"}}});
  EXPECT_EQ(run.out + run.err, "0\n0\n");
  EXPECT_EQ(run.report.calls({.backend = "xsmm"}), plannable_per_count * 1000) << run.report;
}

TEST_P(Api, ChangesTheThreadsOfLaterCallsAndBack) {
  const Recorded run =
      record(GetParam(),
             {.argv = steps("repeats", "large threads 1 large large threads 0 large"), .env = splitting()});
  EXPECT_EQ(run.report.calls(split_gemm), 2) << run.report;
  EXPECT_EQ(run.report.calls({.backend = "openblas"}), 4) << run.report;
}

TEST_P(Api, RefusesABadValueWithOneLineAndChangesNothing) {
  const Recorded run =
      record(GetParam(), {.argv = steps("repeats", "policy fastest threads -1 large"), .env = splitting()});
  EXPECT_EQ(run.out, "1\n1\n");
  EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("static"), HasSubstr("number")));
  EXPECT_EQ(run.report.calls(split_gemm), 1) << run.report;
}

}  // namespace
}  // namespace shunt::test
