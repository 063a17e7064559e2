// The programs that `make test-reach` installs.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>
#include <thread>

#include "backends/machine/job.hpp"
#include "tests/programs/team.hpp"
#include "tests/support/files.hpp"
#include "tests/support/under_shunt.hpp"
#include "tools/bench/programs/workload.hpp"

namespace shunt::test {
namespace {

using tools::programs::last_number;

const Environment on_native_kernels{{"SHUNT_POLICY", "native"}};

void expect_plans(const ParsedReport& report, std::initializer_list<const char*> routines) {
  for (const char* routine : routines)
    EXPECT_GT(report.calls({.routine = routine, .backend = "native"}), 0) << routine << report;
}

// The parameter is a folder under build/reach.
class LongReachPython : public testing::TestWithParam<std::string> {
 protected:
  void SetUp() override {
    if (is_conda() && !std::filesystem::exists(folder() + ".done"))
      GTEST_SKIP() << "conda-forge's packages need micromamba on the PATH";
  }
  static bool is_conda() { return GetParam().starts_with("conda"); }
  static std::string folder() { return built("reach/" + GetParam()); }

  static Command python(const std::string& script, const std::vector<std::string>& words,
                        Environment env = {}) {
    std::vector<std::string> argv{is_conda() ? folder() + "/bin/python" : "/usr/bin/python3",
                                  source("tests/programs/fixtures/" + script)};
    argv.insert(argv.end(), words.begin(), words.end());
    if (!is_conda()) env["PYTHONPATH"] = folder();
    return {.argv = argv, .env = env, .timeout_s = 600};
  }
};
INSTANTIATE_TEST_SUITE_P(, LongReachPython,
                         testing::Values("pip/oldest", "pip/numpy1", "pip/numpy2", "pip/newest",
                                         "conda/openblas", "conda/blis", "conda/mkl"),
                         [](const auto& info) {
                           std::string name = info.param;
                           std::ranges::replace(name, '/', '_');
                           return name;
                         });

TEST_P(LongReachPython, NumpyGetsPlans) {
  const Recorded run = record(Way::preloaded, python("numpy_steps.py", {"results"}, on_native_kernels));
  EXPECT_EQ(run.err, "");
  expect_plans(run.report, {"sgemm", "dgemm", "cgemm", "zgemm", "dsyrk", "dgemv", "dgesv", "dpotrf", "dsyevd",
                            "dgeqrf", "dorgqr"});
  // MKL's drivers call their stages by private names.
  if (GetParam() != "conda/mkl") expect_plans(run.report, {"dgebrd"});
}

TEST_P(LongReachPython, NumpysDriversKeepTheHostsSigns) {
  const Command command = python("numpy_steps.py", {"spectra"});
  const Recorded run = record(Way::preloaded, command);
  expect_plans(run.report, {"dsyevd"});
  // The stages have the signs of LAPACK 3.10 and later.
  if (GetParam() == "conda/mkl" || GetParam() == "pip/oldest") return;
  EXPECT_EQ(run.out, run_under(Way::without_shunt, command).out);
}

TEST_P(LongReachPython, ScipyGetsPlans) {
  EXPECT_EQ(record(Way::preloaded, python("scipy_steps.py", {"results"})).err, "");
  const Recorded run = record(Way::preloaded, python("scipy_steps.py", {"results"}, on_native_kernels));
  EXPECT_EQ(run.err, "");
  expect_plans(run.report,
               {"dgetrf", "dgetrs", "zgetrf", "dpotrf", "dpotrs", "dgeqrf", "dsyevd", "zheevd", "zdotc"});
  if (GetParam() != "conda/mkl") expect_plans(run.report, {"dsytrd", "dstemr", "dbdsdc", "zgehrd", "dhseqr"});
}

TEST_P(LongReachPython, ThreadpoolctlLimitsCapShuntAndReadBack) {
  if (usable_cores() < 2) GTEST_SKIP() << "there is one core";
  const Recorded run =
      record(Way::preloaded, python("scipy_steps.py", {"thread_limits"}, {{"SHUNT_POLICY", "openblas"}}));
  EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = "openblas"}), 3) << run.report;
  EXPECT_EQ(run.report.calls({.routine = "sgemm", .backend = "openblas"}), 3) << run.report;
  for (const auto& row : run.report.rows) {
    if (row.m < 400) continue;
    EXPECT_EQ(row.plans.at(0).threads, row.m % 10) << row.routine << ' ' << row.m;
  }
}

// loky gives each worker one thread. Under the others, the pool is the only addition, besides the report's
// thread.
TEST_P(LongReachPython, JoblibsWorkersDoNotMultiplyTheThreads) {
  const auto cores = static_cast<int>(std::thread::hardware_concurrency());
  for (const std::string backend : {"loky", "multiprocessing", "threading"}) {
    SCOPED_TRACE(backend);
    const Command command = python("scipy_steps.py", {"jobs", backend}, on_native_kernels);
    const Outcome plain = run_under(Way::without_shunt, command),
                  shunted = run_under(Way::preloaded, command);
    ASSERT_EQ(shunted.status, 0) << shunted;
    EXPECT_LE(std::stoi(shunted.out), std::stoi(plain.out) + (backend == "loky" ? 0 : cores - 1));
    // Its workers end without a report.
    if (backend == "multiprocessing") continue;
    uint64_t calls = 0;
    for (const ParsedReport& report : run_team(Way::preloaded, command).reports) {
      calls += report.calls({.routine = "dgemm", .backend = "native"});
      if (backend == "loky") {
        EXPECT_EQ(report.calls({.least_threads = 2}), 0) << report;
      }
    }
    EXPECT_EQ(calls, 12);
  }
}

class LongReachPrograms : public EachPolicy {
 protected:
  // Two ranks on this machine. Each must have made calls, by one thread if they fill it.
  static Outcome run_ranks(const std::string& program, const std::string& folder) {
    const Team team = run_team(way(), {.argv = {"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe",
                                                "--bind-to", "none", "--mca", "btl", "self,vader", "--mca",
                                                "mpi_yield_when_idle", "1", "-np", "2", program},
                                       .env = {{"HOME", folder}, {"SHUNT_POLICY", forced() ? policy() : ""}},
                                       .directory = folder});
    EXPECT_EQ(team.reports.size(), 2);
    const auto share = static_cast<int>(std::max(std::thread::hardware_concurrency() / 2, 1U));
    for (const ParsedReport& report : team.reports) {
      expect_plans(report, {"dgemm"});
      EXPECT_EQ(report.calls({.backend = "native", .least_threads = share + 1}), 0) << report;
    }
    return team.outcome;
  }
};
INSTANTIATE_EACH_POLICY(LongReachPrograms, "auto", "native");

TEST_P(LongReachPrograms, RGetsPlans) {
  Environment env = settings();
  // Debian's R puts the system's folder before LD_LIBRARY_PATH, but after this.
  if (way() == Way::drop_in) env["R_LD_LIBRARY_PATH"] = built("lib/shunt") + ":/usr/lib/R/lib";
  const Team team =
      run_team(way(), {.argv = {"Rscript", source("tests/programs/fixtures/steps.R")}, .env = env});
  ASSERT_FALSE(team.reports.empty());
  const ParsedReport report =
      std::ranges::max(team.reports, {}, [](const ParsedReport& each) { return each.calls(); });
  expect_plans(report, {"dsytrd", "dgebrd"});
  if (forced()) expect_plans(report, {"dgemm", "dsyrk", "dgesv", "dpotrf"});
}

TEST_P(LongReachPrograms, OctaveGetsPlans) {
  const Recorded run = record(
      way(), {.argv = {"octave-cli", "--norc", "--no-history", source("tests/programs/fixtures/steps.m")},
              .env = settings()});
  expect_plans(run.report, {"dsytrd", "dgebrd"});
  if (forced()) expect_plans(run.report, {"dgemm", "dsyrk", "dgetrf", "dpotrf"});
}

TEST_P(LongReachPrograms, ScalapacksTestersPass) {
  const TempDir folder;
  const std::string head = "'title'\n'machine'\n'unused'\n6\n", sizes = "2\n31 200\n",
                    grids = "2\n1 2\n2 1\n";
  const std::string solves = "1\n16\n1\n9\n1\n5\n" + grids + "3.0\nF\n";
  write_file(folder / "LU.dat", head + sizes + "31 200\n" + solves);
  write_file(folder / "LLT.dat", head + "'U'\n" + sizes + solves);
  write_file(folder / "QR.dat", head + "2\n'QR' 'LQ'\n" + sizes + "31 150\n1\n16\n16\n" + grids + "5.0\n");
  for (const std::string tester : {"xdlu", "xdllt", "xdqr"}) {
    const Outcome outcome = run_ranks(system_library("scalapack/openmpi-tests/" + tester), folder.path());
    EXPECT_EQ(last_number(outcome.out, "(\\d+) tests completed and passed"), tester == "xdqr" ? 8 : 4)
        << outcome;
    EXPECT_EQ(last_number(outcome.out, "(\\d+) tests completed and failed"), 0) << outcome;
  }
}

TEST_P(LongReachPrograms, HpccSucceeds) {
  const TempDir folder;
  // A matrix of order 400 in blocks of 40 on a grid of 1 by 2, and then one variant of each algorithm.
  write_file(folder / "hpccinf.txt",
             "title\nplace\nunused\n8\n1\n400\n1\n40\n0\n1\n1\n2\n16."
             "0\n1\n2\n1\n4\n1\n2\n1\n1\n1\n1\n1\n1\n2\n64\n0\n0\n1\n8\n"
             "#\n0\n0\n0\n0\n");
  run_ranks("hpcc", folder.path());
  const std::string results = read_file(folder / "hpccoutf.txt");
  EXPECT_THAT(results, testing::AllOf(testing::HasSubstr("HPL_N=400"), testing::HasSubstr("Success=1"),
                                      testing::Not(testing::HasSubstr("FAILED"))));
}

}  // namespace
}  // namespace shunt::test
