// Level 3 on a card that works: the numbers, the traffic, the memory and several callers.
#include <cfenv>
#include <thread>

#include "backends/gpu/balance.hpp"
#include "backends/gpu/copiers.hpp"
#include "backends/gpu/tiling.hpp"
#include "backends/routine/plain_loops.hpp"
#include "tests/backends/gpu/on_double.hpp"

namespace shunt::test {
namespace {

// With every set of flags, in each arrangement in turn.
template <class Check>
void each_level3_problem(int64_t m, int64_t n, int64_t k, Check check) {
  size_t count = 0;
  for (const Routine& routine : routines) {
    if (routine.operation->level != Level::blas3) continue;
    for (const Call& flags : flag_combinations(routine)) {
      for (int repeat = 0; repeat < (routine.operation->args.has(Arg::diag) ? 1 : 3); ++repeat) {
        Problem problem(sized(flags, m, n, k), arrangements[count++ % arrangements.size()]);
        ASSERT_TRUE(check(problem));
      }
    }
    ++count;
  }
  ASSERT_GT(count, 300);
}

using GpuLevel3 = OnDouble;

TEST_F(GpuLevel3, IsRightAsOneTile) {
  start();
  each_level3_problem(35, 9, 5, [&](Problem& problem) { return completes(problem); });
  each_level3_problem(1, 1, 1, [&](Problem& problem) { return completes(problem); });
}

TEST_F(GpuLevel3, IsRightWhenLargerThanTheCard) {
  start(cramped);
  each_level3_problem(83, 71, 67, [&](Problem& problem) { return completes(problem); });
  EXPECT_LE(cuda->peak_bytes, cramped.memory_bytes + 1);
}

TEST_F(GpuLevel3, IsRightWithLongTiles) {
  start(cramped);
  for (const auto [m, n, k] : {Shape{150, 3, 5}, Shape{3, 150, 5}, Shape{5, 3, 400}}) {
    each_level3_problem(m, n, k, [&](Problem& problem) { return completes(problem); });
  }
}

TEST_F(GpuLevel3, IsRightWithSeveralCopiers) {
  start();
  Problem problem(shape("zsyr2k", "LN", 530, 0, 9), awkward);
  EXPECT_GT(plans_for(*gpu, shape("zsyr2k", "LN", 530, 0, 9), {3}).at(0).threads, 1);
  EXPECT_TRUE(completes(problem));
}

TEST_F(GpuLevel3, LeavesEmptyCallsToTheHost) {
  start();
  for (const auto [m, n, k] : {Shape{0, 4, 4}, Shape{4, 0, 4}, Shape{4, 4, 0}}) {
    Problem problem(shape("dgemm", "NN", m, n, k), awkward);
    EXPECT_TRUE(declines(problem));
  }
}

TEST_F(GpuLevel3, CopiesOnceAndOnlyWhatIsRead) {
  // Tiles of 64 by 64, of which the limit holds 16.
  constexpr int64_t tile_bytes = 64 * 64 * sizeof(double);
  const auto traffic = [&](const Call& call, Number beta) {
    start({.memory_bytes = 16 * tile_bytes});
    Problem problem(call, {.padding = 5, .beta = beta});
    EXPECT_TRUE(completes(problem));
    return std::pair(cuda->uploaded_bytes / tile_bytes, cuda->downloaded_bytes / tile_bytes);
  };
  using Tiles = std::pair<int64_t, int64_t>;
  EXPECT_EQ(traffic(shape("dgemm", "NT", 128, 128, 128), 1), Tiles(12, 4));
  EXPECT_EQ(traffic(shape("dgemm", "NT", 128, 128, 128), 0), Tiles(8, 4));
  EXPECT_EQ(traffic(shape("dsymm", "LU", 128, 128, 0), 0), Tiles(3 + 4, 4));
  EXPECT_EQ(traffic(shape("dsyrk", "LN", 192, 0, 64), 1), Tiles(3 + 6, 6));
  EXPECT_EQ(traffic(shape("dtrsm", "LLNN", 192, 128, 0), 1), Tiles(6 + 6, 6));
  EXPECT_EQ(traffic(shape("dtrmm", "RUTU", 128, 192, 0), 1), Tiles(6 + 6, 6));
}

TEST_F(GpuLevel3, ReusesTilesOfAProblemThatDoesNotFit) {
  start(cramped);
  Problem problem(shape("dgemm", "NN", 256, 256, 64), {.beta = 0});
  EXPECT_TRUE(completes(problem));
  // Without reuse, each kernel would need two tiles.
  EXPECT_LT(cuda->uploaded_bytes, cuda->kernels * 16 * 16 * sizeof(double) / 2);
}

TEST_F(GpuLevel3, UploadsWhileItComputes) {
  start({.memory_bytes = 512 << 10});
  Problem problem(shape("dgemm", "NN", 128, 128, 128), {});
  EXPECT_TRUE(completes(problem));
  EXPECT_EQ(cuda->uploads_beside_kernels, 12 - 3);
}

TEST_F(GpuLevel3, KeepsAQuarterOfItsLimitForTheNextCall) {
  constexpr int64_t limit_bytes = 512 << 10;
  start({.memory_bytes = limit_bytes});
  Problem small(shape("dgemm", "NN", 40, 40, 40), {});
  EXPECT_TRUE(completes(small));
  const int64_t allocations = cuda->allocations;
  EXPECT_TRUE(completes(small));
  EXPECT_EQ(cuda->allocations, allocations);

  Problem large(shape("dgemm", "NN", 192, 192, 192), {});
  EXPECT_TRUE(completes(large));
  EXPECT_GT(cuda->peak_bytes, limit_bytes / 2);
  EXPECT_LE(cuda->allocated_bytes, limit_bytes / 4 + 1);
}

TEST_F(GpuLevel3, GivesTheSameBitsWhenOthersFillTheCard) {
  start({.memory_bytes = 512 << 10});
  Problem problem(shape("dtrsm", "RLTN", 200, 190, 0), awkward);
  EXPECT_TRUE(completes(problem));
  const std::string bits = problem.bits();
  const int64_t uploaded_bytes = cuda->uploaded_bytes;
  cuda->free_bytes = 140 << 10;
  EXPECT_TRUE(completes(problem));
  EXPECT_EQ(problem.bits(), bits);
  EXPECT_GT(cuda->uploaded_bytes, 2 * uploaded_bytes);
}

TEST_F(GpuLevel3, UsesTf32OnlyWhenAsked) {
  Problem problem(shape("sgemm", "NN", 8, 8, 8), {});
  start();
  EXPECT_TRUE(completes(problem));
  EXPECT_EQ(cuda->tf32_kernels, 0);
  start({.tf32 = true});
  EXPECT_TRUE(completes(problem));
  EXPECT_GT(cuda->tf32_kernels, 0);
}

TEST_F(GpuLevel3, LeavesDirectedRoundingToTheHost) {
  start();
  Problem problem(shape("dgemm", "NN", 8, 8, 8), {});
  std::fesetround(FE_UPWARD);
  EXPECT_TRUE(declines(problem));
  std::fesetround(FE_TONEAREST);
}

TEST_F(GpuLevel3, LeavesErrnoAndTheFlagsAlone) {
  start(cramped);
  Problem problem(shape("dgemm", "NN", 50, 50, 50), awkward);
  const Plan plan = plans_for(*gpu, shape("dgemm", "NN", 50, 50, 50)).at(0);
  EXPECT_TRUE(problem.check([&](const Call& call) {
    std::feclearexcept(FE_ALL_EXCEPT);
    errno = EDOM;
    const bool done = run_plan(plan, call);
    EXPECT_EQ(errno, EDOM);
    EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
    EXPECT_TRUE(done);
    return done;
  }));
}

TEST_F(GpuLevel3, ServesMoreCallersThanLanesWithinItsLimit) {
  constexpr int64_t limit_bytes = 256 << 10;
  start({.memory_bytes = limit_bytes});
  const auto call_repeatedly = [&](int64_t order) {
    const std::vector<double> ones(order * order, 1);
    std::vector<double> c(order * order);
    const double one = 1;
    Call call = shape("dgemm", "NN", order, order, order);
    call.alpha = call.beta = &one;
    call.a = call.b = {const_cast<double*>(ones.data()), order};
    call.c = {c.data(), order};
    for (int repeat = 0; repeat < 20; ++repeat) EXPECT_TRUE(run(call));
    EXPECT_EQ(std::ranges::count(c, 20 * order), order * order);
  };
  {
    std::vector<std::jthread> callers;
    for (const int64_t order : {20, 21, 22, 23, 24, 25, 60, 130})
      callers.emplace_back(call_repeatedly, order);
  }
  EXPECT_LE(cuda->peak_bytes, limit_bytes + 1);
}

TEST_F(GpuLevel3, SharesAGemmWithTheCpu) {
  add_cpu_library();
  start(cramped);
  for (const char* routine : {"sgemm", "dgemm", "cgemm", "zgemm"}) {
    for (const Call& flags : flag_combinations(*find_routine(routine))) {
      for (const auto [m, n, k] : {Shape{90, 40, 30}, Shape{17, 33, 9}}) {
        Problem problem(sized(flags, m, n, k), flags.trans_a == 'N' ? arrangements[1] : awkward);
        cuda->downloaded_bytes = 0;
        ASSERT_TRUE(completes(problem, "hybrid"));
        EXPECT_GT(cuda->downloaded_bytes, 0);
        EXPECT_LT(cuda->downloaded_bytes, m * n * element_bytes(flags.precision()));
      }
    }
  }
}

TEST(GpuCopiers, HelpersTakeEachPieceOnce) {
  gpu::Copiers copiers(4, gpu::Copiers::From::helpers);
  const std::array<std::jthread, 2> helpers{std::jthread([&] { copiers.help(); }),
                                            std::jthread([&] { copiers.help(); })};
  std::array<int, 4> visits{};
  for (int round = 0; round < 2000; ++round)
    copiers.divide(1 << 30, [&](int index, int) { ++visits.at(index); });
  copiers.dismiss();
  EXPECT_EQ(visits, (std::array{2000, 2000, 2000, 2000}));
}

TEST(GpuBalance, FollowsTheMeasuredRates) {
  const Call call = shape("dgemm", "NN", 4096, 4096, 4096);
  const auto settled_cpu_share = [&](double cpu_ns_a_column, double card_ns_a_column) {
    gpu::CpuLag lag;
    gpu::Division division;
    for (int round = 0; round < 20; ++round) {
      division = gpu::divide(call, {}, 8, lag.value());
      EXPECT_EQ(division.cpu.n + division.card.n, call.n);
      lag.observe(division, {product(division.cpu.n, 1) * cpu_ns_a_column,
                             product(division.card.n, 1) * card_ns_a_column});
    }
    return product(division.cpu.n, 1) / product(call.n, 1);
  };
  EXPECT_NEAR(settled_cpu_share(1e5, 1e5), 0.5, 0.03);
  EXPECT_NEAR(settled_cpu_share(9e5, 1e5), 0.1, 0.03);
  EXPECT_NEAR(settled_cpu_share(1e5, 4e5), 0.8, 0.03);
}

TEST(GpuTiling, ThePlainLoopsFinishEveryRoutine) {
  each_level3_problem(37, 35, 34, [](Problem& problem) {
    return problem.check([](const Call& call) {
      const gpu::Tiling tiling(call, 4096, 20'000);
      for (int64_t block = 0; block < tiling.blocks(); ++block) {
        for (int64_t step = 0; step < tiling.steps(block); ++step)
          run_by_plain_loops(tiling.step(block, step));
      }
      return true;
    });
  });
}

TEST(GpuTiling, TilesOfHugeCallsStayWithinTheirSize) {
  constexpr int64_t tile_bytes = 32 << 20;
  const std::complex<double> one = 1;
  for (const char* routine : {"sgemm", "zgemm"}) {
    for (const auto [m, n, k] :
         {Shape{200'000, 200'000, 200'000}, Shape{3, 5, INT32_MAX}, Shape{INT32_MAX, 700, 1}}) {
      Call call = shape(routine, "NN", m, n, k);
      call.alpha = call.beta = &one;
      const gpu::Tiling tiling(call, tile_bytes, int64_t{1} << 32);
      const Call step = tiling.step(0, 0);
      const int64_t largest =
          std::max({step.m * step.n, step.m * step.k, step.k * step.n}) * element_bytes(call.precision());
      EXPECT_LE(largest, tile_bytes);
      EXPECT_GT(largest, tile_bytes / 2);
    }
  }
}

}  // namespace
}  // namespace shunt::test
