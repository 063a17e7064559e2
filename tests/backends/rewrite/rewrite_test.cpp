// Calls that run as another routine, against plain loops.
#include "backends/rewrite/rewrite.hpp"

#include <cfenv>
#include <cmath>

#include "backends/routine/table.hpp"
#include "tests/backends/oracle/each_library.hpp"
#include "tests/backends/oracle/problem.hpp"

namespace shunt::test {
namespace {

class Rewrites : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    backend = make_backend({GetParam(), {}, true});
    if (!backend->load()) GTEST_SKIP() << "this machine cannot run the backend";
  }

  std::vector<Offer> offers_for(const Call& call) const {
    std::vector<Offer> offers;
    offer_rewrites(*backend, call, 2, offers);
    return offers;
  }

  // Returns how many runs were not declined.
  int check(std::initializer_list<const char*> names, std::initializer_list<Shape> sizes) const {
    int runs = 0;
    for (const char* name : names) {
      for (const Call& flags : flag_combinations(*find_routine(name))) {
        for (const auto [m, n, k] : sizes) {
          for (const Arrangement& how : arrangements) {
            Call shape = sized(flags, m, n, k);
            if (shape.is(op::nrm2) && how.incx < 0) continue;
            if (shape.is(op::nrm2)) shape.x().ld = how.incx;
            Problem problem(shape, how);
            for (const Offer& offer : offers_for(shape)) {
              // The shim would call the other routine's kernel with this one's arguments.
              EXPECT_EQ(offer.plan.contiguous, nullptr);
              EXPECT_TRUE(problem.check([&](const Call& call) {
                return run_plan(offer.plan, call) && ++runs > 0;
              })) << name_of(offer.plan);
            }
          }
        }
      }
    }
    return runs;
  }

  std::unique_ptr<Backend> backend;
};
INSTANTIATE_TEST_SUITE_P(, Rewrites, testing::Values("openblas", "xsmm"),
                         [](const auto& info) { return std::string(info.param); });

TEST_P(Rewrites, SmallUpdatesRunAsProducts) {
  EXPECT_GT(check({"ssyrk", "dsyrk"}, {{1, 1, 1}, {12, 12, 6}, {48, 48, 33}, {17, 17, 4000}}), 100);
  EXPECT_TRUE(offers_for(sized(flag_combinations(*find_routine("dsyrk")).front(), 49, 49, 5)).empty());
}

class OverGeneralBackend : public Rewrites {};
INSTANTIATE_TEST_SUITE_P(, OverGeneralBackend, testing::Values("openblas", "reference", "native"),
                         [](const auto& info) { return std::string(info.param); });

TEST_P(OverGeneralBackend, OneRowOrColumnRunsAsLevel2) {
  EXPECT_GT(check({"sgemm", "dgemm", "cgemm", "zgemm"}, {{1, 1, 5}, {7, 1, 5}, {1, 7, 5}, {90, 1, 110}}),
            400);
  EXPECT_GT(check({"strsm", "dtrsm", "ctrsm", "ztrsm"}, {{1, 1, 0}, {70, 1, 0}}), 50);
  EXPECT_TRUE(offers_for(sized(flag_combinations(*find_routine("dgemm")).front(), 7, 1, 0)).empty());
}

TEST_P(OverGeneralBackend, NormsRunAsDotProducts) {
  EXPECT_GT(check({"dnrm2", "dznrm2"}, {{1, 1, 0}, {333, 333, 0}, {20'000, 20'000, 0}}), 10);
}

TEST_P(OverGeneralBackend, NormsOutOfRangeAreDeclinedWithoutTrapOrFlag) {
  for (const double value : {1e200, 1e-200, 1e-155, 0.0, double{INFINITY}, double{NAN}}) {
    std::vector<double> x(20'000, value);
    double norm = -1;
    const Call call{
        .routine = find_routine("dnrm2"), .n = std::ssize(x), .b = {x.data(), 1}, .result = &norm};
    const std::vector<Offer> offers = offers_for(call);
    ASSERT_FALSE(offers.empty());
    for (const int traps : {0, FE_OVERFLOW | FE_UNDERFLOW | FE_INVALID}) {
      for (const Offer& offer : offers) {
        std::fesetround(traps == 0 ? FE_TOWARDZERO : FE_TONEAREST);
        std::feclearexcept(FE_ALL_EXCEPT);
        feenableexcept(traps);
        const bool done = run_plan(offer.plan, call);
        const int raised = std::fetestexcept(FE_ALL_EXCEPT & ~FE_INEXACT);
        fedisableexcept(traps);
        EXPECT_FALSE(done) << value;
        EXPECT_EQ(raised, 0) << value;
      }
    }
  }
  std::fesetround(FE_TONEAREST);
}

}  // namespace
}  // namespace shunt::test
