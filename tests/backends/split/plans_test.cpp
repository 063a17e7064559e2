// Every BLAS plan of every library, whole or split, against plain loops.
#include <gmock/gmock.h>

#include <cfenv>
#include <cmath>
#include <set>

#include "backends/machine/cpu.hpp"
#include "backends/routine/table.hpp"
#include "backends/split/slice.hpp"
#include "tests/backends/oracle/each_library.hpp"
#include "tests/backends/oracle/problem.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

using testing::UnorderedElementsAre;

// Between them, these are offered every algorithm at every thread count.
constexpr std::array<Shape, 5> large_shapes{
    {{100'000, 16, 16}, {16, 100'000, 16}, {16, 16, 100'000}, {2000, 2000, 2000}, {1'000'000, 1, 1}}};

class Plans : public EachLibrary {
 protected:
  std::vector<Plan> all_plans(Call flags, const Arrangement& how = {}) const {
    flags.x().ld = how.incx;
    flags.y().ld = how.incy;
    std::vector<Plan> plans;
    for (const auto [m, n, k] : large_shapes) {
      for (const Plan& plan : plans_for(*backend, sized(flags, m, n, k))) {
        if (std::ranges::find(plans, plan) == plans.end()) plans.push_back(plan);
      }
    }
    return plans;
  }

  // A plan gets any call of its shape class, so each one meets sizes that it was not offered for.
  void check(const Call& flags, Shape size, const Arrangement& how) const {
    const std::vector<Plan> plans = all_plans(flags, how);
    if (plans.empty() || HasFailure()) return;
    Problem problem(sized(flags, size.m, size.n, size.k), how);
    for (const Plan& plan : plans) {
      bool done = false;
      ASSERT_TRUE(problem.check([&](const Call& call) { return done = run_plan(plan, call); }))
          << name_of(plan);
      const bool may_refuse = name() == "openblas" && how.place == Place::aligned_to_4_bytes;
      ASSERT_TRUE(done || may_refuse) << flags.routine->name << " was refused by " << name_of(plan);
    }
  }

  // Each set of flags meets each size, in `repeats` of the arrangements, which take turns.
  void check_level(Level level, std::initializer_list<Shape> sizes, size_t repeats) const {
    size_t first_turn = 0;
    for (const Routine& routine : routines) {
      if (routine.operation->level != level || !routine.operation->args.has(Arg::n)) continue;
      for (const Call& flags : flag_combinations(routine)) {
        size_t turn = first_turn++;
        for (const Shape size : sizes) {
          for (size_t i = 0; i < repeats; ++i) check(flags, size, arrangements[turn++ % arrangements.size()]);
        }
      }
    }
  }

  std::set<std::string> algorithms(const char* routine) const {
    std::set<std::string> names;
    for (const Plan& plan : all_plans(flag_combinations(*find_routine(routine)).front()))
      names.insert(plan.algorithm);
    return names;
  }
};
INSTANTIATE_EACH_LIBRARY(Plans);

TEST_P(Plans, IncludeEachSplit) {
  EXPECT_THAT(algorithms("dgemm"), UnorderedElementsAre("whole", "rows", "columns", "inner", "grid",
                                                        "row-strips", "column-strips", "inner-strips"));
  EXPECT_THAT(algorithms("zherk"), UnorderedElementsAre("whole", "columns", "inner"));
  EXPECT_THAT(algorithms("dtrsm"), UnorderedElementsAre("whole", "columns"));
  EXPECT_THAT(algorithms("dgemv"), UnorderedElementsAre("whole", "rows", "columns"));
  EXPECT_THAT(algorithms("dnrm2"), UnorderedElementsAre("whole", "parts"));
}

TEST_P(Plans, OfLevel1AreRight) {
  check_level(Level::blas1, {{0}, {1}, {2}, {6}, {15}, {65}, {1002}}, arrangements.size());
}

TEST_P(Plans, SplitACopyOnlyAlongRows) {
  EXPECT_THAT(algorithms("dcopy"), UnorderedElementsAre("whole"));
  const Call flags = flag_combinations(*find_routine("dcopy")).front();
  for (const Arrangement& how : {Arrangement{.incx = 300}, Arrangement{.incx = 2, .incy = -257}}) {
    EXPECT_GT(all_plans(flags, how).size(), 1);
    for (const int64_t length : {3, 1001}) check(flags, {length}, how);
  }
}

TEST_P(Plans, OfLevel2AreRight) {
  check_level(Level::blas2,
              {{0, 5, 1}, {5, 0, 0}, {1, 1, 0}, {2, 9, 3}, {14, 6, 2}, {7, 130, 9}, {66, 35, 5}, {131, 3, 1}},
              3);
}

TEST_P(Plans, OfLevel3AreRight) {
  check_level(Level::blas3,
              {{0, 5, 3},
               {5, 0, 3},
               {9, 8, 0},
               {1, 1, 1},
               {2, 9, 6},
               {15, 17, 9},
               {18, 1, 130},
               {67, 35, 5},
               {3, 70, 2}},
              2);
}

// A library picks its kernels once, by the processor. These are the ones that other machines would get.
TEST(OtherKernels, AreRightToo) {
  if (vector_unit() == VectorUnit::basic) GTEST_SKIP() << "this processor lacks AVX2";
  std::vector<Environment> choices{{{"OPENBLAS_CORETYPE", "Haswell"}, {"BLIS_ARCH_TYPE", "3"}}};
  if (vector_unit() == VectorUnit::avx512)
    choices.push_back({{"OPENBLAS_CORETYPE", "Cooperlake"}, {"BLIS_ARCH_TYPE", "0"}});
  for (const Environment& choice : choices) {
    const Outcome outcome = run({.argv = {built("tests/backends_tests"),
                                          "--gtest_filter=Plans.OfLevel*/openblas:Plans.OfLevel*/blis"},
                                 .env = choice,
                                 .timeout_s = 140});
    EXPECT_EQ(outcome.status, 0) << outcome;
    EXPECT_THAT(outcome.out, testing::HasSubstr("PASSED  ] 6 tests"));
  }
}

TEST_P(Plans, InSeveralStripsAreRight) {
  size_t turn = 0;
  for (const char* routine : {"sgemm", "dgemm", "cgemm", "zgemm"}) {
    for (const Call& flags : flag_combinations(*find_routine(routine))) {
      if (flags.trans_a == 'T' || flags.trans_b == 'T') continue;  // C takes the same path
      const std::array<Shape, 3> sizes{{{1101, 43, 47}, {43, 1101, 47}, {43, 47, 1101}}};
      check(flags, sizes[turn % 3], arrangements[turn / 3 % arrangements.size()]);
      ++turn;
    }
  }
}

TEST_P(Plans, GiveTheSameBitsEveryTime) {
  for (const char* routine : {"dgemm", "zherk", "dtrsm", "sgemv", "zdotc", "dnrm2"}) {
    const Call flags = flag_combinations(*find_routine(routine)).front();
    Problem problem(sized(flags, flags.operation().level == Level::blas1 ? 5000 : 45, 37, 200), {});
    for (const Plan& plan : all_plans(flags)) {
      std::set<std::string> answers;
      for (int i = 0; i < 10; ++i) {
        bool done = false;
        ASSERT_TRUE(problem.check([&](const Call& call) { return done = run_plan(plan, call); }));
        ASSERT_TRUE(done) << routine << " was refused by " << name_of(plan);
        answers.insert(problem.bits());
      }
      EXPECT_EQ(answers.size(), 1) << routine << " by " << name_of(plan);
    }
  }
}

template <class T>
T norm_by(const Plan& plan, const char* routine, std::vector<T> x) {
  T norm = 0;
  const Routine* found = find_routine(routine);
  const auto n = static_cast<int64_t>(x.size()) / (is_complex(found->precision) ? 2 : 1);
  EXPECT_TRUE(run_plan(plan, {.routine = found, .n = n, .b = {x.data(), 1}, .result = &norm}));
  return norm;
}

template <class T>
void check_norms(const std::vector<Plan>& plans, const char* routine) {
  using Limits = std::numeric_limits<T>;
  for (const Plan& plan : plans) {
    SCOPED_TRACE(routine + (" by " + name_of(plan)));
    for (const T value : {Limits::max() / 32, Limits::min() * 2}) {
      EXPECT_NEAR(norm_by(plan, routine, std::vector<T>(400, value)) / value, 20, 1000 * Limits::epsilon());
    }
    EXPECT_EQ(norm_by(plan, routine, std::vector<T>(400, 0)), 0);
    std::vector<T> x(400, 1);
    x.front() = Limits::infinity();
    EXPECT_EQ(norm_by(plan, routine, x), Limits::infinity());
    x.front() = 1;
    x.back() = Limits::quiet_NaN();
    EXPECT_TRUE(std::isnan(norm_by(plan, routine, x)));
  }
}

TEST_P(Plans, ForNormsNeitherOverflowNorUnderflow) {
  for (const char* routine : {"snrm2", "scnrm2"})
    check_norms<float>(all_plans({.routine = find_routine(routine)}), routine);
  for (const char* routine : {"dnrm2", "dznrm2"})
    check_norms<double>(all_plans({.routine = find_routine(routine)}), routine);
}

TEST_P(Plans, RaiseNoFlagOfTheirOwn) {
  constexpr int64_t size = 33;
  std::vector<double> a(size * size, 2), c(size * size, 1);
  const double one = 1;
  for (const char* routine : {"dgemm", "dsyrk", "dgemv"}) {
    Call call = sized(flag_combinations(*find_routine(routine)).front(), size, size, size);
    call.alpha = call.beta = &one;
    call.a = {a.data(), size};
    call.b = {a.data(), call.is(op::gemv) ? 1 : size};
    call.c = {c.data(), call.b.ld};
    const std::vector<Plan> plans = all_plans(call);
    const auto raised_by = [&](const Plan& plan) {
      std::feclearexcept(FE_ALL_EXCEPT);
      EXPECT_TRUE(run_plan(plan, call));
      return std::fetestexcept(FE_ALL_EXCEPT);
    };
    // Some libraries work out their block sizes in floating point.
    const int excused = name() == "reference" ? 0 : FE_INEXACT;
    for (const Plan& plan : plans)
      EXPECT_EQ(raised_by(plan) & ~excused, 0) << routine << " by " << name_of(plan);
  }
}

TEST(Parts, CoverTheLengthInOrderAndAreBalanced) {
  for (const int64_t length : {0, 1, 5, 7, 63, 64, 449, 1000, 100'003, INT32_MAX}) {
    for (const int parts : {1, 2, 3, 7, 64, 1024}) {
      for (const char kind : {'E', 'U', 'L'}) {
        const auto work_before = [&](int64_t cut) {
          const double share = static_cast<double>(cut) / static_cast<double>(length);
          return kind == 'E' ? share : kind == 'U' ? share * share : 1 - (1 - share) * (1 - share);
        };
        int64_t end = 0;
        for (int i = 0; i < parts; ++i) {
          const Range range =
              kind == 'E' ? even_part(length, parts, i) : triangle_part(length, kind, parts, i);
          ASSERT_EQ(range.begin, end) << kind << length << " in " << parts;
          ASSERT_GE(range.size(), kind == 'E' && length >= parts ? 1 : 0);
          end = range.end;
          if (length < 200 * parts) continue;
          ASSERT_NEAR((work_before(range.end) - work_before(range.begin)) * parts, 1, 0.17) << kind << length;
        }
        ASSERT_EQ(end, length);
      }
    }
  }
}

}  // namespace
}  // namespace shunt::test
