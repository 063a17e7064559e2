// Batches of products, and deferred regions.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

const Environment two_threads{{"SHUNT_THREADS", "2"}};
// The host's calls have no algorithm in a report.
const Environment on_kernels = two_threads | Environment{{"SHUNT_POLICY", "native"}};

// The calls that shared the cores with others.
uint64_t batched(const ParsedReport& report) {
  uint64_t calls = 0;
  for (const ParsedReport::Row& row : report.rows) {
    for (const ParsedReport::Plan& plan : row.plans)
      calls += plan.algorithm == "batch" && plan.threads == 2 ? plan.calls : 0;
  }
  return calls;
}

void expect_each_product_once(const ParsedReport& report) {
  for (const std::string precision : {"s", "d", "c", "z"}) {
    EXPECT_EQ(report.calls({.routine = precision + "gemm_batch"}), 3 * 24) << report;
    EXPECT_EQ(report.calls({.routine = precision + "gemm_batch_strided"}), 3 * 10) << report;
  }
  EXPECT_EQ(report.calls(), 12 * 34) << report;
}

std::vector<std::string> complaints(const char* routine, std::initializer_list<int> in_groups,
                                    const char* suffix, std::initializer_list<int> strided) {
  std::vector<std::string> lines;
  for (const int position : in_groups) lines.push_back(routine + (" " + std::to_string(position)));
  for (const int position : strided) lines.push_back(routine + (suffix + (" " + std::to_string(position))));
  return lines;
}

const auto fortran_complaints = complaints("DGEMM_BATCH", {1, 2, 3, 4, 5, 8, 10, 13, 15, 14}, "_STRIDED",
                                           {1, 2, 3, 4, 5, 8, 11, 15, 17, 9, 12, 16});

using Batches = EachPolicy;
INSTANTIATE_EACH_POLICY(Batches, "auto", "static", "host", "xsmm");

TEST_P(Batches, EqualTheirProductsInTurn) {
  for (const Host& host : {openblas_host(), reference_host()}) {
    const Recorded run = record(way(), {.argv = steps("batches", "groups strided"), .env = settings()}, host);
    EXPECT_EQ(run.out + run.err, "");
    expect_each_product_once(run.report);
  }
}

using Batch = EachWay;
INSTANTIATE_EACH_WAY(Batch);

TEST_P(Batch, SharesTheCoresUnlessItsProductsShareOutputs) {
  const Recorded apart = record(GetParam(), {.argv = steps("batches", "many apart"), .env = on_kernels});
  EXPECT_GT(batched(apart.report), 0) << apart.report;
  const Recorded sharing = record(GetParam(), {.argv = steps("batches", "many sharing"), .env = on_kernels});
  EXPECT_EQ(sharing.report.calls({.routine = "dgemm_batch"}), 600) << sharing.report;
  EXPECT_EQ(batched(sharing.report), 0) << sharing.report;
}

TEST_P(Batch, JoinsARegion) {
  EXPECT_EQ(record(GetParam(), {.argv = steps("batches", "region")}).report.calls(), 24);
}

TEST_P(Batch, TellsTheProgramsHandlerWhichMayJump) {
  for (const std::string escape : {"", "jump "}) {
    const Recorded run =
        record(GetParam(), {.argv = steps("batches", escape + "refused fortran groups strided")});
    EXPECT_EQ(lines_of(run.out), fortran_complaints);
    expect_each_product_once(run.report);
  }
  const Outcome cblas = run_under(GetParam(), {.argv = steps("batches", "refused cblas")});
  EXPECT_EQ(lines_of(cblas.out), complaints("DGEMM_BATCH", {1, 2, 3, 4, 5, 8, 10, 13, 15, 14, 0}, "_STRIDED",
                                            {1, 2, 3, 4, 5, 8, 11, 15, 17, 9, 12, 16, 0}));
}

TEST_P(Batch, GoesProductByProductToAHostWithWideIntegers) {
  const Recorded run = record(GetParam(), {.argv = steps("batches_wide", "groups strided refused fortran")},
                              wide_host("openblas64-pthread", "openblas64-pthread"));
  EXPECT_EQ(lines_of(run.out), fortran_complaints);
  expect_each_product_once(run.report);
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
}

TEST(DropIn, ReadsABatchAsNarrowIfItsHostCannotTellItsWidth) {
  const Recorded run =
      record(Way::drop_in, {.argv = steps("batches", "groups strided")}, {fixture("libonly_gemm.so")});
  EXPECT_EQ(run.out + run.err, "");
  expect_each_product_once(run.report);
}

// The fixture's signatures, answers and argument numbers are the real library's.
TEST_P(Batch, BehavesAsMklDoes) {
  if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  const Host mkl{mkl_library("libmkl_rt.so")};
  // Beside OpenBLAS, MKL would call that library's cblas_xerbla.
  const TempDir folder;
  for (const char* name : {"libblas.so.3", "liblapack.so.3"})
    std::filesystem::create_symlink(mkl.blas, folder / name);
  Command command{.argv = steps("batches", "groups strided refused fortran refused cblas"),
                  .env = {{"MKL_THREADING_LAYER", "sequential"},
                          {"LD_LIBRARY_PATH", folder.path() + ":" + mkl_root() + "/lib"}}};
  const Outcome alone = run(command);
  if (GetParam() == Way::drop_in) command.env.erase("LD_LIBRARY_PATH");
  ASSERT_EQ(alone.status, 0) << alone;
  std::vector<std::string> lines = lines_of(alone.out);
  lines.resize(fortran_complaints.size());
  EXPECT_EQ(lines, fortran_complaints);
  for (const char* policy : {"auto", "host"}) {
    command.env["SHUNT_POLICY"] = policy;
    const Recorded run = record(GetParam(), command, mkl);
    EXPECT_EQ(run.out, alone.out) << policy;
    expect_each_product_once(run.report);
  }
}

TEST(Front, ServesBatchesWithoutItsEngine) {
  const TempDir folder;
  std::filesystem::copy_file(built("lib/libshunt.so.1"), folder / "libshunt.so");
  const Outcome outcome = run({.argv = steps("batches", "groups strided refused fortran"),
                               .env = {{"LD_PRELOAD", folder / "libshunt.so"}}});
  EXPECT_EQ(outcome.status, 0) << outcome;
  EXPECT_EQ(lines_of(outcome.out), fortran_complaints);
  EXPECT_THAT(outcome.err, HasSubstr("engine"));
}

class Region : public EachWay {
 protected:
  static Recorded take(const std::string& words, const Environment& env = {}, const Host& host = {}) {
    return record(GetParam(), {.argv = steps("regions", words), .env = two_threads | env}, host);
  }
};
INSTANTIATE_EACH_WAY(Region);

TEST_P(Region, EqualsItsCallsInOrderUpToRounding) {
  for (const Host& host : {openblas_host(), reference_host()}) {
    const Recorded run = take("random roughly 8", {}, host);
    EXPECT_GT(batched(run.report), 0) << run.report;
  }
}

TEST_P(Region, UnderStaticGivesTheSameBitsAsItsCallsAndStagesInOrder) {
  const Recorded run = take("random exactly 8", {{"SHUNT_POLICY", "static"}});
  EXPECT_GT(batched(run.report), 0) << run.report;
  EXPECT_GT(run.report.calls({.routine = "dsytrd", .backend = "native"}), 0) << run.report;
}

TEST_P(Region, MergesIndependentCallsIntoBatches) {
  const Recorded run = take("independent", on_kernels);
  EXPECT_EQ(run.report.calls({.routine = "dgemm", .nested = false}), 900) << run.report;
  EXPECT_GT(batched(run.report), 800) << run.report;
}

TEST_P(Region, StartsWhileTheProgramIsStillQueueing) { EXPECT_EQ(take("head-start", on_kernels).err, ""); }

TEST_P(Region, RunsEachCallOfALongOneOnceAndInOrder) {
  const Recorded run = take("long 1200 long 1 long 100", on_kernels);
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 3 * 24 * 1200) << run.report;
}

TEST_P(Region, KeepsConcurrentCallsFromAHostThatCannotTakeThem) {
  const Host serial{system_library("openblas-serial/libblas.so.3"),
                    system_library("openblas-serial/liblapack.so.3")};
  const Recorded run = take("independent random roughly 2", {{"SHUNT_BACKENDS", "reference"}}, serial);
  EXPECT_THAT(run.report.backends({.routine = "dgemm"}), Contains("host"));
}

TEST_P(Region, NestsBelongsToItsThreadAndKeepsRoundingModes) { EXPECT_EQ(take("nested rounding").err, ""); }

TEST_P(Region, RunsTinyCallsAtOnceWhileNothingIsQueued) { EXPECT_EQ(take("tiny tiny").report.calls(), 82); }

TEST_P(Region, RunsLongerCallsAsAGraph) { EXPECT_EQ(batched(take("chains chains", on_kernels).report), 96); }

TEST_P(Region, CompletesWhatAValueDependsOn) { EXPECT_EQ(take("values").err, ""); }

TEST_P(Region, WaitsForAScalarThatAQueuedCallWrites) {
  EXPECT_EQ(take("scalars scalars", on_kernels).err, "");
}

TEST_P(Region, HasABoundedQueue) {
  EXPECT_EQ(take("overflow").report.calls({.routine = "daxpy"}), 1'000'000);
}

TEST_P(Region, QueuesNothingUnderTheHostPolicy) {
  const Recorded run = take("independent", {{"SHUNT_POLICY", "host"}});
  EXPECT_EQ(run.report.calls({.backend = "host"}), 900) << run.report;
}

TEST_P(Region, RefusesAnEndWithoutABegin) {
  EXPECT_THAT(lines_of(take("unmatched nested unmatched").err),
              ElementsAre(HasSubstr("no shunt_defer_begin"), HasSubstr("no shunt_defer_begin")));
}

TEST_P(Region, EndsWithItsThreadOrProcess) {
  const Recorded run = take("thread-ends exit");
  EXPECT_THAT(lines_of(run.err),
              ElementsAre(HasSubstr("run now"), HasSubstr("dropped"), HasSubstr("run now")));
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 4) << run.report;
}

TEST_P(Region, GoesOnInBothProcessesAfterAFork) { EXPECT_EQ(take("fork").err, ""); }

TEST_P(Region, SurvivesAHandlerThatJumps) {
  const Recorded run = take("jump-inside nested jump-out nested independent");
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.report.calls({.nested = true}), 0) << run.report;
}

TEST(Regions, ServeAFortranProgramThatLinksShunt) {
  const Recorded run = record(Way::without_shunt, {.argv = steps("fortran_region"), .env = on_kernels});
  EXPECT_EQ(run.report.calls({.routine = "dgemm"}), 100) << run.report;
  EXPECT_EQ(run.report.calls({.routine = "dgemm_batch_strided"}), 100) << run.report;
  EXPECT_GT(batched(run.report), 100) << run.report;
}

}  // namespace
}  // namespace shunt::test
