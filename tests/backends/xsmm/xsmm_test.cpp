// libxsmm's kernels for each vector unit, against plain loops.
#include <cmath>
#include <thread>

#include "backends/routine/table.hpp"
#include "backends/xsmm/xsmm_backend.hpp"
#include "tests/backends/oracle/each_library.hpp"
#include "tests/backends/oracle/problem.hpp"

namespace shunt::test {
namespace {

class Xsmm : public testing::TestWithParam<VectorUnit> {
 protected:
  void SetUp() override {
    if (vector_unit() < GetParam()) GTEST_SKIP() << "this processor lacks the vector unit";
    renew();
  }

  // With an empty store of kernels.
  void renew() {
    backend = make_xsmm_backend_for(GetParam(), {"xsmm", {}, true});
    ASSERT_TRUE(backend->load());
  }

  static Call gemm(const char* routine, int64_t m, int64_t n, int64_t k) {
    return sized(flag_combinations(*find_routine(routine)).front(), m, n, k);
  }

  Plan plan_for(const Call& call) const { return plans_for(*backend, call, {1}).at(0); }

  // One memo serves all the arrangements of a shape, as it does in a program.
  void check(const Call& shape) const {
    const Plan plan = plan_for(shape);
    Memo memo;
    for (const Arrangement& how : arrangements) {
      bool done = false;
      ASSERT_TRUE(
          Problem(shape, how).check([&](const Call& call) { return done = plan.run(plan, call, memo); }));
      ASSERT_TRUE(done) << shape.m << ' ' << shape.n << ' ' << shape.k;
    }
  }

  std::unique_ptr<Backend> backend;
};
INSTANTIATE_TEST_SUITE_P(, Xsmm, testing::Values(VectorUnit::avx2, VectorUnit::avx512),
                         [](const auto& info) { return info.param == VectorUnit::avx2 ? "avx2" : "avx512"; });

TEST_P(Xsmm, IsRightForEveryRowCountAndFlag) {
  constexpr std::array<int64_t, 11> others{1, 2, 3, 4, 5, 7, 8, 9, 13, 16, 31};
  size_t turn = 0;
  for (const char* routine : {"sgemm", "dgemm"}) {
    for (const Call& flags : flag_combinations(*find_routine(routine))) {
      renew();
      for (int64_t m = 1; m <= 66 && !HasFailure(); ++m, ++turn) {
        check(sized(flags, m, others[turn % others.size()], others[turn / 7 % others.size()]));
      }
    }
  }
}

TEST_P(Xsmm, IsRightForComplexNumbers) {
  for (const char* routine : {"cgemm", "zgemm"}) {
    for (const Call& flags : flag_combinations(*find_routine(routine))) {
      if (flags.trans_b != 'N') {
        EXPECT_TRUE(plans_for(*backend, sized(flags, 4, 4, 4)).empty());
        continue;
      }
      renew();
      for (int64_t m = 1; m <= 34 && !HasFailure(); ++m) check(sized(flags, m, 1 + m * 7 % 31, 1 + m % 15));
      check(sized(flags, 128, 128, 4));
      check(sized(flags, 4, 128, 128));
    }
  }
}

TEST_P(Xsmm, IsRightUpToItsLimits) {
  for (const char* routine : {"sgemm", "dgemm"}) {
    for (const Call& flags : flag_combinations(*find_routine(routine))) {
      for (const auto [m, n, k] :
           {Shape{128, 128, 16}, Shape{127, 61, 15}, Shape{15, 127, 128}, Shape{97, 1, 21}}) {
        check(sized(flags, m, n, k));
      }
    }
    const Call largest = gemm(routine, 128, 128, 128);
    bool done = false;
    EXPECT_TRUE(Problem(largest, {}).check([&](const Call& call) {
      return done = run_plan(plan_for(largest), call);
    }));
    EXPECT_TRUE(done) << routine;
  }
}

TEST_P(Xsmm, RefusesWhatItCannotDoAndChangesNothing) {
  const Plan plan = plan_for(gemm("dgemm", 8, 8, 8));
  const std::pair<Call, Arrangement> cases[] = {
      {gemm("dgemm", 129, 8, 8), {.beta = 2}},
      {gemm("dgemm", 8, 8, 0), {.beta = 2}},
      {gemm("dgemm", 100, 100, 100), {.alpha = 2, .beta = 2}},
      {gemm("dgemm", 17, 2, 2), {.padding = 1 << 20, .beta = 2}},
  };
  for (const auto& [shape, how] : cases) {
    bool done = true;
    EXPECT_TRUE(Problem(shape, how).check([&](const Call& call) { return done = run_plan(plan, call); }));
    EXPECT_FALSE(done);
  }
  EXPECT_TRUE(plans_for(*backend, gemm("zgemm", 40, 4, 40)).empty());
  EXPECT_TRUE(plans_for(*backend, gemm("dgemm", 4, 129, 4)).empty());
}

TEST_P(Xsmm, ReachesColumnsThatAreFarApart) {
  for (const Call& flags : flag_combinations(*find_routine("dgemm"))) {
    if (flags.trans_a != 'N' || flags.trans_b == 'C') continue;
    const Call shape = sized(flags, 5, 30, 30);
    EXPECT_TRUE(Problem(shape, {.padding = 70'000}).check([&](const Call& call) {
      EXPECT_TRUE(run_plan(plan_for(shape), call));
      return true;
    }));
  }
}

TEST_P(Xsmm, KeepsItsKernelsWhenTheStoreIsFull) {
  const Plan plan = plan_for(gemm("dgemm", 3, 3, 17));
  const auto runs = [&](int64_t padding) {
    bool done = false;
    EXPECT_TRUE(Problem(gemm("dgemm", 3, 3, 17), {.padding = padding}).check([&](const Call& call) {
      return done = run_plan(plan, call);
    }));
    return done;
  };
  int64_t kernels = 0;
  while (kernels < 5000 && runs(kernels)) ++kernels;
  // At a page each, 3 MB would hold 768.
  EXPECT_GT(kernels, 1500);
  EXPECT_LT(kernels, 5000);
  EXPECT_TRUE(runs(0));
}

TEST_P(Xsmm, GivesTinyProductsTheSameBitsOnceTheStoreIsFull) {
  const auto run = [&](const Call& call) { return run_plan(plan_for(call), call); };
  const auto roomy = std::move(backend);
  renew();
  for (int64_t padding = 0; padding < 4100; ++padding)
    ASSERT_TRUE(Problem(gemm("dgemm", 1, 1, 1), {.padding = padding}).check(run));
  for (const char* routine : {"sgemm", "dgemm"}) {
    for (const auto& [m, n, k] :
         {std::array{1, 16, 16}, {3, 5, 7}, {8, 8, 8}, {9, 13, 4}, {16, 3, 15}, {16, 16, 16}}) {
      for (const Call& flags : flag_combinations(*find_routine(routine))) {
        if (flags.trans_a == 'C' || flags.trans_b == 'C') continue;
        for (const Arrangement& how : arrangements) {
          Problem problem(sized(flags, m, n, k), how);
          bool done = false;
          ASSERT_TRUE(problem.check([&](const Call& call) {
            return done = run_plan(plans_for(*roomy, call, {1}).at(0), call);
          }) && done);
          const std::string bits = problem.bits();
          ASSERT_TRUE(problem.check([&](const Call& call) { return done = run(call); }) && done);
          ASSERT_TRUE(problem.bits() == bits) << routine << " " << m << " " << n << " " << k;
        }
      }
    }
  }
}

TEST_P(Xsmm, GeneratesKernelsForConcurrentCallers) {
  const Plan plan = plan_for(gemm("dgemm", 8, 8, 8));
  std::atomic<int> wrong{0};
  const auto multiply = [&] {
    std::vector<double> ones(100 * 100, 1);
    const double one = 1, zero = 0;
    for (int64_t size = 1; size <= 100; ++size) {
      std::vector<double> c(size * 3, NAN);
      Call call = gemm("dgemm", size, 3, size);
      call.alpha = &one;
      call.beta = &zero;
      call.a = call.b = {ones.data(), size};
      call.c = {c.data(), size};
      wrong += run_plan(plan, call) && c == std::vector(size * 3, static_cast<double>(size)) ? 0 : 1;
    }
  };
  std::vector<std::jthread> callers(4);
  for (std::jthread& caller : callers) caller = std::jthread(multiply);
  callers.clear();
  EXPECT_EQ(wrong, 0);
}

TEST(XsmmBackend, IsLeftOutWithoutAvx2) {
  EXPECT_FALSE(make_xsmm_backend_for(VectorUnit::basic, {"xsmm", {}, false})->load());
}

}  // namespace
}  // namespace shunt::test
