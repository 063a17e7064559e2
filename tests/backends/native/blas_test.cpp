// Every plan of the native BLAS kernels against the oracle, on seeded random sizes. --gtest_random_seed=N
// draws others.
#include <set>
#include <span>

#include "tests/backends/native/each_unit.hpp"

#include "backends/native/calls.hpp"

namespace shunt::test {
namespace {

class NativeBlas : public EachUnit {
 protected:
  void check(const Call& flags, Shape sizes) {
    Arrangement how = arrangements.at(random() % arrangements.size());
    if (flags.operation().level == Level::blas1) how.incx = how.incy = 1;
    Call shape = sized(flags, sizes.m, sizes.n, sizes.k);
    shape.x().ld = shape.y().ld = 1;
    Problem problem(shape, how);
    const std::vector<Plan> plans = plans_for(*backend, shape, {2, 5});
    ASSERT_FALSE(plans.empty()) << shape.routine->name;
    for (const Plan& plan : plans) {
      bool done = false;
      EXPECT_TRUE(problem.check([&](const Call& call) { return done = run_plan(plan, call); }))
          << name_of(plan);
      EXPECT_TRUE(done) << shape.routine->name << ' ' << name_of(plan);
      threaded += plan.threads > 1 ? 1 : 0;
    }
  }

  void check_random(const std::vector<Call>& calls, int count, Shape most) {
    for (int i = 0; i < count && !HasFailure(); ++i)
      check(calls.at(i % calls.size()), {random_size(most.m), random_size(most.n), random_size(most.k)});
  }

  // Each of `sizes` with a few sets of flags.
  void check_some(const std::vector<Call>& calls, int count, std::initializer_list<Shape> sizes) {
    for (const Shape& shape : sizes) {
      for (int i = 0; i < count; ++i) check(calls.at(random() % calls.size()), shape);
    }
  }

  int threaded = 0;
};
INSTANTIATE_EACH_UNIT(NativeBlas);

TEST_P(NativeBlas, Level1) {
  for (const Call& call : calls_of(
           {&op::dot, &op::dotc, &op::nrm2, &op::asum, &op::axpy, &op::copy, &op::scal, &op::real_scal})) {
    for (int64_t n = 1; n < 140; ++n) check(call, {n});
    for (int64_t n = 512; n < 528; ++n) check(call, {n});
    check(call, {30'011});
  }
  EXPECT_GT(threaded, 0);
}

TEST_P(NativeBlas, GeneralLevel2) {
  const std::vector calls = calls_of({&op::gemv, &op::ger, &op::gerc});
  check_random(calls, 400, {150, 150, 1});
  check_some(calls, 8, {{4500, 11}, {11, 4500}});
  EXPECT_GT(threaded, 0);
}

TEST_P(NativeBlas, SquareLevel2) {
  const std::vector calls = calls_of({&op::symv, &op::spmv, &op::syr, &op::spr, &op::syr2, &op::spr2,
                                      &op::trmv, &op::tpmv, &op::trsv, &op::tpsv});
  check_random(calls, 10 * static_cast<int>(calls.size()), {100, 1, 1});
  for (const Call& call : calls_of({&op::symv, &op::spmv, &op::syr, &op::spr2})) check(call, {261});
  EXPECT_GT(threaded, 0);
}

// Every height and width of a tile, and every way to end a column of them.
TEST_P(NativeBlas, EveryTile) {
  const std::vector calls = calls_of({&op::gemm});
  for (int64_t m = 1; m <= 600 / element_bytes(precision()); ++m) {
    for (int64_t n = 1; n <= 7; ++n) check(calls.at(random() % calls.size()), {m, n, random_size(8)});
  }
  Call inner = calls.front();
  inner.trans_a = 'C';
  for (int64_t m = 1; m <= 9; ++m) {
    for (int64_t n = 1; n <= 13; ++n) check(inner, {m, n, 130 + m + n});
  }
}

TEST_P(NativeBlas, Products) {
  check_random(calls_of({&op::gemm}), 450, {130, 130, 130});
  EXPECT_GT(threaded, 0);
}

// Several blocks along each size, with and without packing.
TEST_P(NativeBlas, LongProducts) {
  for (Call call : calls_of({&op::gemm})) {
    if (call.trans_a == 'T' || call.trans_b == 'T') continue;
    for (const Shape& sizes : {Shape{3001, 7, 45}, {7, 3001, 45}, {13, 10, 9001}, {270, 75, 530}})
      check(call, sizes);
    if (call.trans_b != 'N') check(call, {1100 / element_bytes(precision()), 1030, 270});
  }
}

// Whichever part comes first takes nearly all of the others.
TEST_P(NativeBlas, PiecesOfAProductHaveTheSameBitsWhoeverTakesThem) {
  const auto run_from = [](int first, bool by_rows, const Call& call) {
    return with_element_type(precision(), [&]<class T>(T) {
      const auto& kernels = native::kernels_for<T>(std::get<0>(GetParam()));
      std::array<Lane, 3> lanes;
      const native::SharedProduct<T> shared{native::product_of<T>(call), by_rows, 3, lanes.data()};
      EXPECT_TRUE(kernels.deal_gemm(shared));
      for (int turn = 0; turn < 3; ++turn) kernels.gemm_from_lanes(shared, (first + turn) % 3);
      return true;
    });
  };
  const std::vector calls = calls_of({&op::gemm});
  for (int round = 0; round < 6; ++round) {
    Call flags = calls.at(random() % calls.size());
    // This B is packed by its own thread, and read in place by the others.
    const bool packs_b = round == 0;
    if (packs_b) flags.trans_b = 'C';
    const int64_t k = round == 1 ? 60 : 17 + random_size(30);
    Problem problem(sized(flags, 280 + random_size(200), packs_b ? 256 : 230 + random_size(30), k),
                    arrangements.at(packs_b ? 0 : round));
    for (const bool by_rows : {false, true}) {
      std::set<std::string> results;
      for (const int first : {0, 2}) {
        EXPECT_TRUE(problem.check([&](const Call& call) { return run_from(first, by_rows, call); }));
        results.insert(problem.bits());
      }
      EXPECT_EQ(results.size(), 1);
    }
  }
}

TEST_P(NativeBlas, SymmetricProducts) {
  const std::vector calls = calls_of({&op::symm, &op::hemm});
  check_random(calls, 10 * static_cast<int>(calls.size()), {100, 100, 1});
  for (const Call& call : calls) check(call, call.side == 'L' ? Shape{203, 19} : Shape{19, 203});
  EXPECT_GT(threaded, 0);
}

TEST_P(NativeBlas, RankUpdates) {
  const std::vector calls = calls_of({&op::syrk, &op::herk, &op::syr2k, &op::her2k});
  check_random(calls, 320, {100, 1, 100});
  check_some(calls, 6, {{21, 0, 3001}, {330, 0, 17}});
  check_some(calls_of({&op::syrk}), 3, {{290, 0, 270}});
  EXPECT_GT(threaded, 0);
}

TEST_P(NativeBlas, Triangles) {
  const std::vector calls = calls_of({&op::trsm, &op::trmm});
  check_random(calls, 10 * static_cast<int>(calls.size()), {100, 100, 1});
  for (const Call& call : calls) check(call, call.side == 'L' ? Shape{203, 19} : Shape{19, 203});
  EXPECT_GT(threaded, 0);
}

TEST_P(NativeBlas, ThreadsDivideALargeTriangle) {
  for (const Operation* operation : {&op::trsv, &op::trsm}) {
    std::vector calls = calls_of({operation});
    std::erase_if(calls, [](const Call& call) { return call.side == 'R'; });
    std::ranges::shuffle(calls, random);
    for (const Call& flags : std::span(calls).first(2)) {
      Call shape = sized(flags, 517, 3, 0);
      shape.x().ld = 1;
      const Plan plan = plans_for(*backend, shape, {3}).back();
      ASSERT_STREQ(plan.algorithm, "team");
      EXPECT_TRUE(
          Problem(shape, arrangements.at(random() % arrangements.size())).check([&](const Call& call) {
            EXPECT_TRUE(run_plan(plan, call));
            return true;
          }));
    }
  }
}

}  // namespace
}  // namespace shunt::test
