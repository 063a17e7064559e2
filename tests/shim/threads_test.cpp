// Threads, forks and the caller's state. The reference is the host, since it adds no thread, flag or hang.
#include <sched.h>

#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

class Callers : public EachPolicy {
 protected:
  // Checks too that the run was silent, and that a forced backend got calls.
  static Recorded call(const std::string& words) {
    Recorded run = record(way(), {.argv = steps("callers", words), .env = settings()}, reference_host());
    EXPECT_EQ(run.err, "");
    if (forced()) {
      EXPECT_GT(run.report.calls({.routine = "dgemm", .backend = policy()}), 0) << run.report;
    }
    return run;
  }
};
INSTANTIATE_EACH_POLICY(Callers, "auto", "native", "openblas", "blis", "xsmm", "mkl");

TEST_P(Callers, AreCountedExactly) {
  const Recorded run = call("concurrent 16 4 20000 short-lived 500");
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 16 * 20000 + 500) << run.report;
}

TEST_P(Callers, MayForkWhileOthersCall) { call("forks 25"); }

TEST_P(Callers, MayExitWhileOthersCall) {
  for (int repeat = 0; repeat < 3; ++repeat) call("exit-during-calls");
}

TEST_P(Callers, MayHaveSmallStacks) {
  const Recorded run = call("small-stack");
  EXPECT_EQ(run.report.calls({.routine = "dgetrf", .nested = false}), 1) << run.report;
}

TEST_P(Callers, KeepTheirAffinityErrnoAndFloatingPointState) { call("thread-state 200000"); }

class SharedPool : public Callers {};
INSTANTIATE_EACH_POLICY(SharedPool, "auto", "native", "openblas", "blis", "mkl");

TEST_P(SharedPool, ManyCallersDoNotMultiplyTheThreads) {
  const Recorded run = call("concurrent 8 256 10");
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 80) << run.report;
  EXPECT_LE(std::stoi(run.out), 1 + 8 + 1);  // the main thread, the callers and a worker
}

TEST_P(SharedPool, OpenMpRegionsDoNotMultiplyTheThreads) {
  const Recorded run = call("openmp 4 40");
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 40) << run.report;
  EXPECT_LE(std::stoi(run.out), 4 + 1);
}

TEST_P(SharedPool, WorkersTakeTheCallersRoundingAndFlushing) {
  const Recorded run = call("modes");
  if (forced()) {
    EXPECT_GT(run.report.calls({.least_threads = 2}), 0) << run.report;
  }
}

using Threads = EachWay;
INSTANTIATE_EACH_WAY(Threads);

TEST_P(Threads, WorkersDoNotKeepAProcessAliveAfterItsLastThread) {
  const Recorded run = record(GetParam(), {.argv = steps("callers", "leave-main-thread"), .env = splitting()},
                              reference_host());
  EXPECT_EQ(run.report.calls(split_gemm), 1) << run.report;
}

// Debian's serial build gives wrong results to concurrent callers, and its OpenMP build would start teams.
TEST_P(Threads, EveryBuildOfOpenBlasIsSafeAsABackend) {
  for (const std::string build : {"pthread", "openmp", "serial"}) {
    SCOPED_TRACE(build);
    const std::string file = system_library("openblas-" + build + "/libopenblas.so.0");
    const Recorded run = record(GetParam(),
                                {.argv = steps("callers", "concurrent 8 120 200 concurrent 2 256 10"),
                                 .env = splitting() | Environment{{"SHUNT_BACKENDS", "openblas=" + file}}},
                                reference_host());
    EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 1620) << run.report;
    EXPECT_LE(std::stoi(run.out), 1 + 8 + 1);
    const bool left_out_aloud = build == "serial" && lines_of(run.err).size() == 1;
    EXPECT_TRUE(left_out_aloud || run.report.calls({.backend = "openblas"}) > 0) << run << run.report;
  }
}

TEST_P(Threads, ForksAreSafeBesideTheThreadedHost) {
  const Recorded run =
      record(GetParam(), {.argv = steps("callers", "forks 25"), .env = splitting()}, openblas_host());
  EXPECT_GT(run.report.calls(split_gemm), 0) << run.report;
}

TEST_P(Threads, TheDefaultIsTheLeastOfTheLimits) {
  cpu_set_t mask;
  ASSERT_EQ(sched_getaffinity(0, sizeof mask, &mask), 0);
  const auto splits = [](const std::string& first_step, const Environment& env) {
    return record(GetParam(),
                  {.argv = steps("calls", first_step + " gemm 256 256 256 5"),
                   .env = env | Environment{{"SHUNT_POLICY", "openblas"}}},
                  openblas_host())
        .report.calls(split_gemm);
  };
  if (CPU_COUNT(&mask) < 2) GTEST_SKIP() << "this machine has one core";
  EXPECT_GT(splits("", {}), 0);
  EXPECT_EQ(splits("pin", {}), 0);
  EXPECT_EQ(splits("", {{"OPENBLAS_NUM_THREADS", "1"}}), 0);
  EXPECT_EQ(splits("", {{"OMP_NUM_THREADS", "1"}}), 0);
  EXPECT_EQ(splits("", {{"SHUNT_THREADS", "1"}}), 0);
  EXPECT_EQ(splits("", {{"OMPI_COMM_WORLD_RANK", "0"},
                        {"OMPI_COMM_WORLD_LOCAL_SIZE", std::to_string(CPU_COUNT(&mask))}}),
            0);
}

TEST_P(Threads, AProgramsOwnMklKeepsItsSettings) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  const Recorded run = record(GetParam(), {.argv = steps("calls", "own-mkl", {mkl_library("libmkl_rt.so")}),
                                           .env = {{"SHUNT_POLICY", "mkl"}, {"MKLROOT", mkl_root()}}});
  EXPECT_GE(run.report.calls({.routine = "dgemm", .backend = "mkl"}), 2) << run.report;
}

}  // namespace
}  // namespace shunt::test
