// Unmodified programs under the built libraries, with the double of CUDA and with no GPU at all.
#include <unistd.h>

#include "backends/machine/job.hpp"
#include "policy/variables/variables.hpp"
#include "tests/backends/gpu/on_double.hpp"
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

Environment with_double(const char* policy) {
  return {{"SHUNT_POLICY", policy}, {"SHUNT_BACKENDS", "cublas=" + double_folder()}};
}

const Where gpu_gemm{.routine = "dgemm", .backend = "cublas"};

class WithoutGpu : public EachWay {
 protected:
  void SetUp() override {
    if (access("/dev/nvidiactl", F_OK) == 0 || access("/dev/dxg", F_OK) == 0)
      GTEST_SKIP() << "there is a GPU";
  }
};
INSTANTIATE_EACH_WAY(WithoutGpu);

TEST_P(WithoutGpu, ALargeCallIsSilentAndLoadsNothingOfCuda) {
  for (const char* policy : {"auto", "static"}) {
    const Recorded run = record(GetParam(), {.argv = steps("calls", "bits 1100 1100 1100 1 libraries"),
                                             .env = {{"SHUNT_POLICY", policy}}});
    EXPECT_EQ(run.err, "");
    EXPECT_THAT(run.out, AllOf(HasSubstr("engine.so"), Not(HasSubstr("cublas")), Not(HasSubstr("libcuda"))));
  }
}

TEST_P(WithoutGpu, ForcingItCostsOneLine) {
  const Recorded run = record(GetParam(), {.argv = steps("calls", "gemm 50 50 50 2 gemm 9 9 9 2 solve 30"),
                                           .env = {{"SHUNT_POLICY", "cublas"}}});
  EXPECT_THAT(lines_of(run.err), ElementsAre(AllOf(HasSubstr("cublas"), HasSubstr("no NVIDIA driver"))));
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
}

class WithDouble : public EachWay {
 protected:
  void SetUp() override { SKIP_WITHOUT_TOOLKIT(); }

  static Recorded calls(const std::string& words, const Environment& env, const Host& host = {}) {
    return record(GetParam(), {.argv = steps("calls", words), .env = env}, host);
  }
};
INSTANTIATE_EACH_WAY(WithDouble);

TEST_P(WithDouble, ForcedCallsRunOnTheCard) {
  const Recorded run = calls("gemm 90 80 70 3 cblas-gemm 20 30 40 1 solve 40 vectors", with_double("cublas"));
  EXPECT_EQ(run.err, "");
  EXPECT_EQ(run.report.calls(gpu_gemm), 4) << run.report;
  EXPECT_EQ(run.report.calls({.routine = "dgetrf", .backend = "cublas"}), 1) << run.report;
  EXPECT_THAT(run.report.backends({.routine = "ddot"}), ElementsAre("host"));
}

// With the reference as its only rival, the model has the large call gain more than starting CUDA costs.
TEST_P(WithDouble, AutoStartsCudaOnlyForACallThatPays) {
  const Recorded small = calls("bits 200 200 200 5 libraries", with_double("auto"), reference_host());
  EXPECT_THAT(small.report.backends(), ElementsAre("host"));
  EXPECT_THAT(small.out, Not(HasSubstr("cublas.so")));

  const Recorded large =
      calls("bits 1600 1600 1600 1 gemm 8 8 8 1 libraries", with_double("auto"), reference_host());
  EXPECT_EQ(large.report.calls(gpu_gemm), 1) << large.report;
  EXPECT_THAT(large.out, HasSubstr("cublas.so"));
  EXPECT_EQ(small.err + large.err, "");
}

TEST_P(WithDouble, StaticGivesTheSameBitsOnEveryCallAndRun) {
  const Environment env = with_double("static") | Environment{{"SHUNT_GPU_MEMORY", "8M"}};
  const Recorded first = calls("bits 800 800 800 2", env, reference_host());
  EXPECT_EQ(first.report.calls(gpu_gemm), 2) << first.report;
  EXPECT_THAT(lines_of(first.out + calls("bits 800 800 800 1", env, reference_host()).out),
              AllOf(testing::SizeIs(3), Each(lines_of(first.out).at(0))));
}

TEST_P(WithDouble, ACardThatIsLostMidwayCostsOneLine) {
  const Environment env{{"SHUNT_GPU_MEMORY", "64k"}, {"CUDA_DOUBLE_LOSE_AT", "500"}};
  const Recorded run = calls("gemm 90 90 90 3", with_double("cublas") | env);
  EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("cublas is left out")));
  EXPECT_EQ(run.report.calls(gpu_gemm), 1) << run.report;
}

TEST_P(WithDouble, ADriverWithoutACardCostsOneLine) {
  const Recorded run =
      calls("gemm 20 20 20 2 solve 9", with_double("cublas") | Environment{{"CUDA_DOUBLE_CARDS", "0"}});
  EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("no device")));
  EXPECT_THAT(run.report.backends(), ElementsAre("host"));
}

// The double aborts if a child touches it.
TEST_P(WithDouble, TheChildOfAForkUsesTheCpu) {
  const Recorded run = calls("gemm 30 30 30 1 fork gemm 30 30 30 2 solve 20", with_double("cublas"));
  EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("child of a fork")));
}

TEST_P(WithDouble, ConstructorsAndExitHandlersGetRightResults) {
  const Recorded run = record(GetParam(), {.argv = steps("lifetime"), .env = with_double("cublas")});
  EXPECT_GT(run.report.calls(gpu_gemm), 0) << run.report;
}

TEST_P(WithDouble, ThreadsMayBeInsideCallsAtAForkAndAtExit) {
  for (const char* words : {"forks 5", "exit-during-calls", "small-stack"}) {
    const Outcome outcome = run_under(
        GetParam(), {.argv = steps("callers", words), .env = with_double("cublas")}, reference_host());
    EXPECT_EQ(outcome.status, 0) << words << outcome;
  }
}

TEST_P(WithDouble, RanksTakeTheCardsInTurnAndShareTheirMemory) {
  const auto start_of = [](const char* local_rank) {
    const Environment mpi{{"OMPI_COMM_WORLD_RANK", "20"},
                          {"OMPI_COMM_WORLD_LOCAL_RANK", local_rank},
                          {"OMPI_COMM_WORLD_LOCAL_SIZE", "8"},
                          {"CUDA_DOUBLE_CARDS", "4"},
                          {"SHUNT_LOG", "info"}};
    return calls("gemm 9 9 9 1", with_double("cublas") | mpi).err;
  };
  EXPECT_THAT(start_of("1"), AllOf(HasSubstr("GPU 1 of 4"), HasSubstr("2048 of its 8192 MiB")));
  EXPECT_THAT(start_of("7"), HasSubstr("GPU 3 of 4"));
}

TEST_P(WithDouble, ARegionKeepsItsOperandsOnTheCard) {
  const Recorded run = record(GetParam(), {.argv = steps("regions", "relay"), .env = with_double("cublas")});
  EXPECT_THAT(
      run.report.rows,
      Contains(testing::Field(&ParsedReport::Row::plans,
                              ElementsAre(AllOf(testing::Field(&ParsedReport::Plan::algorithm, "resident"),
                                                testing::Field(&ParsedReport::Plan::calls, 6))))))
      << run.report;
}

TEST_P(WithDouble, ARandomRegionIsRightOnACardThatIsRoomyCrampedOrLost) {
  const Environment troubles[] = {{}, {{"SHUNT_GPU_MEMORY", "64k"}}, {{"CUDA_DOUBLE_LOSE_AT", "3000"}}};
  for (const Environment& trouble : troubles) {
    const Recorded run =
        record(GetParam(), {.argv = steps("regions", "random roughly 2"),
                            .env = with_double("cublas") | trouble | Environment{{"SHUNT_THREADS", "2"}}});
    EXPECT_GT(run.report.calls({.backend = "cublas"}), 0) << run.report;
  }
}

TEST_P(WithDouble, NetlibsLevel3TesterPasses) {
  const TempDir folder;
  const Recorded run = record(GetParam(), {.argv = {system_library("blas/xblat3z")},
                                           .env = with_double("cublas"),
                                           .input = read_file(system_library("blas/zblat3.in")),
                                           .directory = folder.path()});
  const auto summary = lines_of(read_file(folder / "zblat3.out"));
  EXPECT_THAT(summary, Contains(HasSubstr("PASSED THE COMPUTATIONAL TESTS")).Times(9));
  EXPECT_THAT(summary, Each(Not(AnyOf(HasSubstr("FAIL"), HasSubstr("SUSPECT")))));
  EXPECT_GT(run.report.calls({.routine = "zher2k", .backend = "cublas"}), 0) << run.report;
}

// The programs check their own results.
class SparseWithDouble : public testing::Test {
 protected:
  void SetUp() override { SKIP_WITHOUT_TOOLKIT(); }

  static Recorded sparse_api(const char* words, const char* policy, const Environment& more = {}) {
    return record(Way::without_shunt,
                  {.argv = steps("sparse_api", words),
                   .env = with_double(policy) | Environment{{"SHUNT_THREADS", "2"}} | more});
  }
};

TEST_F(SparseWithDouble, HandlesGoToTheCardInEveryFormAndBareArraysDoNot) {
  const Recorded run = sparse_api("products z threads", "cublas");
  EXPECT_EQ(run.err, "");
  EXPECT_GE(run.report.calls({.routine = "shunt_matrix_mv", .backend = "cublas"}), 15 * 6 + 120)
      << run.report;
  EXPECT_EQ(run.report.calls({.routine = "shunt_matrix_mm", .backend = "cublas"}), 15);
  EXPECT_THAT(run.report.backends({.routine = "shunt_csr_mv"}), ElementsAre("native"));
}

TEST_F(SparseWithDouble, EachPlanCanBeForced) {
  EXPECT_EQ(sparse_api("threads", "cublas/resident").report.calls({.algorithm = "resident"}), 120);
  if (usable_cores() < 2) GTEST_SKIP() << "the hybrid plan needs two cores";
  EXPECT_EQ(sparse_api("threads", "cublas/hybrid/2").report.calls({.algorithm = "hybrid"}), 120);
}

TEST_F(SparseWithDouble, ACardThatIsLostMidwayCostsOneLine) {
  const Recorded run = sparse_api("products s", "cublas", {{"CUDA_DOUBLE_LOSE_AT", "500"}});
  EXPECT_THAT(lines_of(run.err), ElementsAre(HasSubstr("cublas is left out")));
  EXPECT_THAT(run.report.backends({.routine = "shunt_matrix_mv"}), ElementsAre("cublas", "native"));
}

TEST_F(SparseWithDouble, AnMklProgramsMatrixGoesToTheCardOnceOptimised) {
  if (!std::filesystem::exists(fixture("mkl_sparse_linked"))) GTEST_SKIP() << "MKLROOT names no MKL";
  const Recorded run =
      record(Way::preloaded, {.argv = steps("mkl_sparse_linked", "strict mv optimized"),
                              .env = with_double("cublas") | Environment{{"MKL_THREADING_LAYER", "GNU"}}});
  EXPECT_EQ(run.report.calls({.routine = "mkl_sparse_d_mv", .backend = "cublas"}), 3) << run.report;
}

std::optional<GpuOptions> after(std::string_view name, std::string_view value) {
  Settings settings;
  const Variable& variable = *std::ranges::find(variables(), name, &Variable::name);
  return apply(variable, value, settings) ? std::nullopt : std::optional(settings.gpu);
}

TEST(GpuSettings, MemoryIsASizeWithAUnit) {
  for (const char* value : {"1536M", "1536 mb", " 1.5G\r", "1.5GiB", "1572864k"}) {
    EXPECT_EQ(after("SHUNT_GPU_MEMORY", value).value().memory_bytes, size_t{1536} << 20) << value;
  }
  for (const char* value :
       {"1536", "1,5G", "63K", "-1G", "G", "infG", "nanM", "1e3M", "2000T", "1Gbit", "50%"}) {
    EXPECT_FALSE(after("SHUNT_GPU_MEMORY", value)) << value;
  }
}

TEST(GpuSettings, Tf32HasToBeAskedForByName) {
  EXPECT_TRUE(after("SHUNT_GPU_MATH", " TF32 ").value().tf32);
  EXPECT_FALSE(after("SHUNT_GPU_MATH", "Full").value().tf32);
  EXPECT_FALSE(after("SHUNT_GPU_MATH", "1"));
}

}  // namespace
}  // namespace shunt::test
