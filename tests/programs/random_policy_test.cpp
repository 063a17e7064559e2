// SHUNT_POLICY=random from outside, under programs that check their own numbers.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

Environment drawing(int seed) {
  return {{"SHUNT_POLICY", "random:" + std::to_string(seed)},
          {"SHUNT_THREADS", "2"},
          {"OPENBLAS_NUM_THREADS", "1"}};
}

using RandomPlans = EachWay;
INSTANTIATE_EACH_WAY(RandomPlans);

// A plan that served a run of repeats would give a run of equal bits.
TEST_P(RandomPlans, ChangeFromCallToCallAsTheSeedSays) {
  const auto bits = [](int seed) {
    return lines_of(
        run_under(GetParam(), {.argv = steps("calls", "bits 5 5 100 2000"), .env = drawing(seed)}).out);
  };
  const std::vector<std::string> hashes = bits(7);
  ASSERT_EQ(hashes.size(), 2000);
  for (auto run = hashes.begin(); run != hashes.end(); run += 50)
    EXPECT_GT(std::set(run, run + 50).size(), 1);
  EXPECT_EQ(bits(7), hashes);
  EXPECT_NE(bits(8), hashes);
}

TEST_P(RandomPlans, AreReportedAndNeverStored) {
  const TempDir folder;
  const Environment env = drawing(7) | Environment{{"SHUNT_CACHE", folder / "cache"}};
  const Recorded run = record(GetParam(), {.argv = steps("calls", "gemm 100 100 100 400"), .env = env});
  EXPECT_THAT(run.report.backends(), testing::IsSupersetOf({"host", "openblas", "blis", "reference"}));
  EXPECT_GT(run.report.calls({.least_threads = 2}), 0) << run.report;
  EXPECT_EQ(run.report.calls(), 400);
  EXPECT_THAT(names_in(folder.path()), IsEmpty());
  const Outcome table = run_under(GetParam(), {.argv = steps("calls", "gemm 4 4 4 1"),
                                               .env = env | Environment{{"SHUNT_REPORT", "stderr"}}});
  EXPECT_THAT(table.err, HasSubstr("policy random:7"));
}

TEST_P(RandomPlans, GiveEqualCallsOfADriverEqualVectors) {
  // Neither backend has the small drivers, so the host's inner calls come back.
  for (const int seed : {1, 2}) {
    const Command command{
        .argv = {"/usr/bin/python3", source("tests/programs/fixtures/numpy_steps.py"), "equal_calls"},
        .env = drawing(seed) | Environment{{"SHUNT_BACKENDS", "native,blis"}}};
    EXPECT_EQ(record(GetParam(), command, reference_host()).out, "1\n1\n1\n1\n");
  }
}

TEST(RandomPlansElsewhere, ServeBatchesLoopsAndSparseProducts) {
  for (const auto& argv : {steps("batches", "groups strided region"), steps("regions", "random roughly 3"),
                           steps("loop_formulas", "all 60 6 all 12 40"),
                           steps("suite_sparse", "gaxpy multiply sdmult d 32 ssmult d 32")}) {
    const Recorded run = record(Way::preloaded, {.argv = argv, .env = drawing(1)});
    EXPECT_EQ(run.err, "");
    EXPECT_THAT(run.report.backends(), AllOf(Contains("host"), Contains(Not("host")))) << argv[0];
  }
}

}  // namespace
}  // namespace shunt::test
