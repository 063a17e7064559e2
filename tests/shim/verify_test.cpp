// SHUNT_VERIFY, over a backend that is wrong from its second call on.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

class Verifying : public testing::Test {
 protected:
  static Environment faulty(const std::string& share) {
    return {{"SHUNT_BACKENDS", "openblas=" + fixture("libfaulty_blas.so")},
            {"FAULT", "late"},
            {"SHUNT_POLICY", "openblas/whole"},
            {"SHUNT_VERIFY", share}};
  }
};

TEST_F(Verifying, GivesTheHostsResultsAndRetiresThePlan) {
  for (const char* calls : {"gemm 20 20 20 50", "cblas-gemm 20 20 20 50"}) {
    ASSERT_EQ(run_under(Way::preloaded, {.argv = steps("calls", calls), .env = faulty("0")}).status, 1)
        << "the fault shows";
    const Recorded run = record(Way::preloaded, {.argv = steps("calls", calls), .env = faulty("1")});
    EXPECT_THAT(lines_of(run.err), ElementsAre(AllOf(HasSubstr("dgemm 20 20 20 by openblas/whole disagrees"),
                                                     HasSubstr("retired"))));
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = "openblas"}), 1);
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = "host"}), 49);
  }
}

TEST_F(Verifying, NamesThePlanInTheReport) {
  const TempDir folder;
  run_under(Way::preloaded, {.argv = steps("calls", "gemm 20 20 20 5"),
                             .env = faulty("100%") | Environment{{"SHUNT_REPORT", folder / "r.json"}}});
  EXPECT_THAT(run({.argv = {built("bin/shunt"), "report", folder / "r.json"}}).out,
              HasSubstr("1 call checked against the host; retired: dgemm openblas/whole"));
}

TEST_F(Verifying, ChecksAboutItsShareOfTheCalls) {
  const Outcome outcome =
      run_under(Way::preloaded,
                {.argv = steps("calls", "gemm 4 4 4 20000"),
                 .env = {{"SHUNT_POLICY", "openblas"}, {"SHUNT_VERIFY", "0.1"}, {"SHUNT_REPORT", "stderr"}}});
  ASSERT_THAT(line_of_checks(outcome), HasSubstr("calls checked against the host; all agreed")) << outcome;
  EXPECT_NEAR(std::stoi(line_of_checks(outcome)), 2000, 400);
}

}  // namespace
}  // namespace shunt::test
