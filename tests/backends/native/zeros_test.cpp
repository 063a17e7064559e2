// Products of which one operand is nearly all zeros.
#include <cfenv>

#include "backends/native/calls.hpp"
#include "backends/routine/scalars.hpp"
#include "tests/backends/native/each_unit.hpp"

namespace shunt::test {
namespace {

class NativeZeros : public EachUnit {
 protected:
  // Of gemm or syrk. False if the kernel declines.
  static bool run_sparse(const Call& call) {
    return with_element_type(call.precision(), [&]<class T>(T) {
      native::Product<T> p = native::product_of<T>(call);
      if (call.is(op::syrk)) p.m = p.n, p.b = p.a.transposed(), p.uplo = call.uplo;
      return native::kernels_for<T>(std::get<0>(GetParam())).sparse_gemm(p);
    });
  }

  // Long enough for the kernel under any vector unit.
  int64_t side() { return 400 / element_bytes(precision()) + static_cast<int64_t>(random() % 70); }

  Arrangement sparse_in(int operand) {
    Arrangement how = arrangements.at(random() % arrangements.size());
    how.sparse_operand = operand;
    return how;
  }

  // C = A B, where B is a unit matrix and A all ones, or the other way round.
  struct Square {
    static constexpr int64_t order = 100;
    std::array<std::string, 3> operands;
    Call call = sized({.routine = find_routine(op::gemm, precision()), .trans_a = 'N', .trans_b = 'N'}, order,
                      order, order);

    explicit Square(int unit_operand) {
      operands.fill(std::string(order * order * element_bytes(precision()), 0));
      for (int64_t i = 0; i < order * order; ++i) {
        set(1 - unit_operand, i, 1);
        set(unit_operand, i, i % (order + 1) == 0 ? 1.0 : -0.0);
      }
      call.alpha = one_of(precision()), call.beta = zero_of(precision());
      call.a = {operands[0].data(), order}, call.b = {operands[1].data(), order};
      call.c = {operands[2].data(), order};
    }

    void set(int operand, int64_t position, Number value) {
      store_number(operands.at(operand).data(), position, precision(), value);
    }

    int nans() const {
      int count = 0;
      for (int64_t i = 0; i < order * order; ++i) {
        const Number value = load_number(operands[2].data(), i, precision());
        count += std::isnan(value.real()) || std::isnan(value.imag()) ? 1 : 0;
      }
      return count;
    }
  };
};
INSTANTIATE_EACH_UNIT(NativeZeros);

TEST_P(NativeZeros, AreSkippedInEitherOperand) {
  for (const int operand : {0, 1}) {
    const std::vector calls = operand == 0 ? calls_of({&op::gemm, &op::syrk}) : calls_of({&op::gemm});
    size_t taken = 0;
    for (const Call& flags : calls) {
      EXPECT_TRUE(
          Problem(sized(flags, side(), side(), side()), sparse_in(operand)).check([&](const Call& call) {
            const bool done = run_sparse(call);
            taken += done ? 1 : 0;
            return done;
          }));
    }
    EXPECT_GT(taken, calls.size() / 2);
  }
}

TEST_P(NativeZeros, GiveRightResultsInEveryPlan) {
  for (const Call& flags : calls_of({&op::gemm, &op::syrk, &op::herk})) {
    if (random() % 2 == 0) continue;
    const Call shape = sized(flags, 2 * side(), 2 * side(), side());
    Problem problem(shape, sparse_in(flags.is(op::gemm) ? static_cast<int>(random() % 2) : 0));
    for (const Plan& plan : plans_for(*backend, shape, {2})) {
      bool done = false;
      EXPECT_TRUE(problem.check([&](const Call& call) { return done = run_plan(plan, call); }) && done)
          << name_of(plan);
    }
  }
}

TEST_P(NativeZeros, AreLeftToTheDenseKernelIfTheyAreFew) {
  Square square(1);
  for (int64_t i = 0; i < Square::order * Square::order; i += 3) square.set(1, i, 2);
  EXPECT_FALSE(run_sparse(square.call));
}

TEST_P(NativeZeros, StillTurnAnInfinityIntoNan) {
  for (const int unit_operand : {0, 1}) {
    for (const int64_t position : {int64_t{0}, Square::order - 1, Square::order * Square::order - 1}) {
      Square square(unit_operand);
      std::feclearexcept(FE_ALL_EXCEPT);
      ASSERT_TRUE(run_sparse(square.call));
      EXPECT_EQ(std::fetestexcept(FE_ALL_EXCEPT), 0);
      square.set(1 - unit_operand, position, is_complex(precision()) ? Number(1, -HUGE_VAL) : -HUGE_VAL);
      EXPECT_FALSE(run_sparse(square.call));
      ASSERT_TRUE(run_plan(plans_for(*backend, square.call, {1}).at(0), square.call));
      EXPECT_GE(square.nans(), Square::order - 1);
    }
  }
}

TEST_P(NativeZeros, DoNotIncludeANan) {
  for (const int unit_operand : {0, 1}) {
    Square square(unit_operand);
    square.set(unit_operand, Square::order - 1, is_complex(precision()) ? Number(0, NAN) : NAN);
    ASSERT_TRUE(run_sparse(square.call));
    EXPECT_EQ(square.nans(), Square::order);
  }
}

}  // namespace
}  // namespace shunt::test
