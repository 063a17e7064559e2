// Debian's programs, untouched.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <cmath>
#include <cstdlib>

#include "tests/programs/team.hpp"
#include "tests/support/files.hpp"
#include "tests/support/under_shunt.hpp"
#include "tools/bench/programs/workload.hpp"

namespace shunt::test {
namespace {

using tools::programs::last_number;
using tools::programs::Workload;

using Program = EachPolicy;
INSTANTIATE_EACH_POLICY(Program, "auto", "openblas");

// The Lovasz theta number of a Paley graph is the square root of its order.
TEST_P(Program, CsdpFindsAThetaNumber) {
  constexpr int order = 61;
  std::set<int> squares;
  for (int i = 1; i < order; ++i) squares.insert(i * i % order);
  std::string graph = std::to_string(order) + "\n" + std::to_string(order * (order - 1) / 4) + "\n";
  for (int i = 1; i <= order; ++i) {
    for (int j = i + 1; j <= order; ++j) {
      if (squares.contains(j - i)) graph += std::to_string(i) + " " + std::to_string(j) + "\n";
    }
  }
  const TempDir folder;
  write_file(folder / "graph", graph);
  ASSERT_EQ(run({.argv = {"csdp-graphtoprob", folder / "graph", folder / "problem"}}).status, 0);

  const Recorded run = record(way(), {.argv = {"csdp", folder / "problem"}, .env = settings()});
  EXPECT_NEAR(last_number(run.out, "Primal objective value: (\\S+)").value_or(0), std::sqrt(order), 1e-6);
  EXPECT_GT(run.report.calls({.routine = "dpotrf"}), 0) << run.report;
  EXPECT_GT(run.report.calls({.routine = "dgemm", .backend = forced() ? policy() : ""}), 0) << run.report;
}

TEST_P(Program, LapackeWorksOnTop) {
  const Recorded run = record(way(), {.argv = {fixture("lapacke")}, .env = settings()});
  EXPECT_EQ(run.report.calls({.routine = "dgesv", .backend = forced() ? policy() : ""}), 1) << run.report;
  EXPECT_GT(run.report.calls({.routine = "dgesdd"}), 0) << run.report;
}

Command numpy(const char* step, const Environment& env) {
  return {.argv = {"/usr/bin/python3", source("tests/programs/fixtures/numpy_steps.py"), step}, .env = env};
}

TEST_P(Program, NumpyGivesRightResults) {
  const Recorded run = record(way(), numpy("results", settings()));
  EXPECT_EQ(run.err, "");
  for (const char* routine : {"sgemm", "dgemm", "cgemm", "zgemm", "dsyrk", "dgemv", "dgesv", "dpotrf"}) {
    EXPECT_GT(run.report.calls({.routine = routine, .backend = forced() ? policy() : ""}), 0)
        << routine << run.report;
  }
  EXPECT_GT(run.report.calls({.routine = "dgesdd"}), 0) << run.report;
}

TEST_P(Program, NumpysErrorHandlerRaisesValueError) {
  const Recorded run = record(way(), numpy("bad_argument", settings()));
  EXPECT_THAT(lines_of(run.out), testing::ElementsAre(testing::HasSubstr("DORGQR parameter number 5"),
                                                      testing::HasSubstr("DGEQRF parameter number 4")));
  EXPECT_EQ(run.err, "");
}

using Numpy = EachWay;
INSTANTIATE_EACH_WAY(Numpy);

TEST_P(Numpy, DriversRunOnNativeStagesAndKeepTheHostsSigns) {
  const Recorded run = record(GetParam(), numpy("spectra", {}), openblas_host());
  EXPECT_EQ(run.out, run_under(Way::without_shunt, numpy("spectra", {}), openblas_host()).out);
  for (const char* routine : {"dsyevd", "dgebrd", "dbdsdc", "dormqr", "dgehrd", "dorgqr", "dhseqr"}) {
    EXPECT_GE(run.report.calls({.routine = routine, .backend = "native"}), 2) << routine << run.report;
  }
}

TEST_P(Numpy, ThreadpoolctlLimitsCapShuntAndReadBack) {
  const Recorded run =
      record(GetParam(), numpy("thread_limits", {{"SHUNT_POLICY", "openblas"}}), openblas_host());
  if (run.out == "one core\n") GTEST_SKIP() << "this machine has one core";
  std::map<int64_t, int> most_threads;  // by size: before, under and after the limit
  for (const auto& row : run.report.rows) {
    if (row.routine != "dgemm" || row.m < 400) continue;
    for (const auto& plan : row.plans) most_threads[row.m] = std::max(most_threads[row.m], plan.threads);
  }
  using testing::Pair;
  EXPECT_THAT(most_threads, testing::ElementsAre(Pair(400, 2), Pair(401, 1), Pair(402, 2))) << run.report;
}

TEST_P(Numpy, SeesNoPrivateLibraryAmongItsMappedFiles) {
  for (const char* backend : {"openblas", "blis"}) {
    const Recorded run =
        record(GetParam(), numpy("mapped_libraries", {{"SHUNT_POLICY", backend}}), reference_host());
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = backend}), 2) << run.report;
  }
}

// `make test-apps` names their folder.
std::vector<Workload> given_workloads() {
  const char* folder = std::getenv("APPS");
  return folder != nullptr ? tools::programs::read_workloads(folder) : std::vector<Workload>{};
}

using LongApps = testing::TestWithParam<std::tuple<Workload, Way>>;
GTEST_ALLOW_UNINSTANTIATED_PARAMETERIZED_TEST(LongApps);
INSTANTIATE_TEST_SUITE_P(, LongApps,
                         testing::Combine(testing::ValuesIn(given_workloads()),
                                          testing::Values(Way::preloaded, Way::drop_in)),
                         [](const auto& info) {
                           std::string name = std::get<0>(info.param).name;
                           std::ranges::replace_if(
                               name, [](unsigned char c) { return std::isalnum(c) == 0; }, '_');
                           return name + "_" + testing::PrintToString(std::get<1>(info.param));
                         });

TEST_P(LongApps, GivesTheExpectedResult) {
  const auto& [workload, way] = GetParam();
  const TempDir folder;
  Environment env{{"HOME", folder.path()}};
  if (!mkl_root().empty()) env["MKLROOT"] = mkl_root();
  // Debian's R puts the system's folder before LD_LIBRARY_PATH, but after this.
  if (way == Way::drop_in) env["R_LD_LIBRARY_PATH"] = built("lib/shunt") + ":/usr/lib/R/lib";

  const Team team = run_team(way, {.argv = workload.command, .env = env, .directory = folder.path()}, 1800);
  ASSERT_EQ(team.outcome.status, 0) << "It needs " << testing::PrintToString(workload.packages);
  EXPECT_EQ(fault_in_result(workload, team.outcome.out), "");
  EXPECT_GT(team.joint_report().calls(), 0);
}

}  // namespace
}  // namespace shunt::test
