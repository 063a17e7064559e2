// Every plan of the native LAPACK routines, judged by its defining equation and by LAPACK's conventions.
#include <gmock/gmock.h>

#include "tests/backends/native/each_unit.hpp"
#include "tests/backends/native/lapack_call.hpp"

namespace shunt::test {
namespace {

class NativeLapack : public EachUnit {
 protected:
  static double epsilon() { return is_single(precision()) ? 0x1p-23 : 0x1p-52; }

  // The error bound: 4 sqrt(order + 8) roundings of `scale`, in the Frobenius norm.
  static void expect_close(const Dense& found, const Dense& expected, double scale) {
    const auto order = static_cast<double>(std::max(found.rows(), found.columns()));
    EXPECT_LE((found + Number(-1) * expected).norm(), 4 * std::sqrt(order + 8) * epsilon() * scale);
  }

  static Call call_of(const Operation& operation) { return calls_of({&operation}).front(); }

  template <class Check>
  void for_each_plan(const Call& call, const Dense& a, const Dense& b, Check check,
                     const std::vector<int32_t>& pivots = {}) {
    const std::vector plans = plans_for(*backend, sized(call, a.rows(), a.columns(), b.columns()), {1, 3});
    ASSERT_FALSE(plans.empty());
    for (const Plan& plan : plans) {
      SCOPED_TRACE(testing::Message() << call.routine->name << ' ' << call.uplo << call.trans_a << call.diag
                                      << ' ' << a.rows() << " by " << a.columns() << ", " << name_of(plan));
      const LapackOutcome outcome = run_lapack(plan, call, a, b, pivots);
      ASSERT_TRUE(outcome.done);
      check(outcome);
    }
  }

  LapackOutcome run_alone(const Call& call, const Dense& a, const Dense& b = {0, 0}) {
    return run_lapack(plans_for(*backend, sized(call, a.rows(), a.columns(), b.columns()), {1}).at(0), call,
                      a, b);
  }

  std::vector<int64_t> orders() {
    std::vector<int64_t> all{150 + random_size(30)};
    for (int64_t n = 1; n <= 18; ++n) all.push_back(n);
    for (int i = 0; i < 4; ++i) all.push_back(18 + random_size(80));
    return all;
  }

  std::vector<Shape> rectangles() {
    std::vector<Shape> all{{700, 37}, {40, 300}, {290, 260}};
    for (const int64_t n : orders()) all.push_back({n, n});
    for (int i = 0; i < 60; ++i) all.push_back({random_size(90), random_size(70)});
    return all;
  }

  static Dense gram(const Dense& factor, char uplo) {
    return uplo == 'L' ? factor * factor.transposed('C') : factor.transposed('C') * factor;
  }

  static void expect_lu(const LapackOutcome& outcome, Dense a) {
    for (int64_t i = 0; i < std::ssize(outcome.pivots); ++i) {
      ASSERT_THAT(outcome.pivots[i], testing::AllOf(testing::Gt(i), testing::Le(a.rows())));
      for (int64_t j = 0; j < a.columns(); ++j) std::swap(a(i, j), a(outcome.pivots[i] - 1, j));
    }
    const Dense lower = triangle_of(outcome.a, 'L', 'U'), upper = triangle_of(outcome.a, 'U');
    expect_close(lower * upper, a, std::max(a.norm(), upper.norm()));
    // Complex pivots are the largest by |real| + |imaginary|.
    double largest = 0;
    Layout{.rows = lower.rows(), .columns = lower.columns()}.for_each(
        [&](int64_t i, int64_t j, int64_t) { largest = std::max(largest, std::abs(lower(i, j))); });
    EXPECT_LE(largest, (is_complex(precision()) ? std::sqrt(2) : 1) * (1 + 4 * epsilon()));
  }

  static void expect_qr(const LapackOutcome& outcome, const Dense& a) {
    EXPECT_EQ(outcome.info, 0);
    const Dense v = triangle_of(outcome.a, 'L', 'U'), conjugated = v.transposed('C').transposed('T');
    Dense product(a.rows(), a.columns());
    Layout{.rows = a.rows(), .columns = a.columns(), .below = 0}.for_each(
        [&](int64_t i, int64_t j, int64_t) { product(i, j) = outcome.a(i, j); });
    for (int64_t l = v.columns() - 1; l >= 0; --l) {
      const Number tau = outcome.tau(l, 0);
      // LAPACK's sign of beta puts tau here.
      EXPECT_TRUE(tau == 0.0 || (tau.real() >= 1 - 4 * epsilon() && tau.real() <= 2 + 8 * epsilon())) << tau;
      EXPECT_EQ(outcome.a(l, l).imag(), 0);
      for (int64_t j = l; j < a.columns(); ++j) {
        const Number factor = tau * wide_dot(a.rows() - l, conjugated.column(l) + l, product.column(j) + l);
        for (int64_t i = l; i < a.rows(); ++i) product(i, j) -= factor * v(i, l);
      }
    }
    expect_close(product, a, a.norm());
  }
};
INSTANTIATE_EACH_UNIT(NativeLapack);

TEST_P(NativeLapack, Cholesky) {
  for (const int64_t n : orders()) {
    const Dense a = definite_matrix(precision(), n);
    for (const Call& call : calls_of({&op::potrf, &op::pptrf})) {
      for_each_plan(call, a, {0, 0}, [&](const LapackOutcome& outcome) {
        EXPECT_EQ(outcome.info, 0);
        expect_close(gram(outcome.a, call.uplo), a, a.norm());
        for (int64_t i = 0; i < n; ++i) EXPECT_EQ(outcome.a(i, i), std::abs(outcome.a(i, i)));
      });
    }
  }
}

TEST_P(NativeLapack, CholeskyNamesTheFirstMinorThatIsNotPositive) {
  for (const int64_t n : orders()) {
    Dense a = definite_matrix(precision(), n);
    const Dense b = random_matrix(precision(), n, 2);
    const int64_t bad = random_size(n);
    a(bad - 1, bad - 1) = a(n - 1, n - 1) = 0;
    for (const Call& call : calls_of({&op::potrf, &op::pptrf, &op::posv})) {
      for_each_plan(call, a, b, [&](const LapackOutcome& outcome) {
        EXPECT_EQ(outcome.info, bad);
        expect_close(outcome.b, b, 0);
      });
    }
  }
}

TEST_P(NativeLapack, CholeskyLeavesANanOnTheDiagonalToTheHost) {
  Dense a = definite_matrix(precision(), 20);
  a(19, 19) = NAN;
  for (const Call& call : calls_of({&op::potrf, &op::pptrf})) {
    const LapackOutcome outcome = run_alone(call, a);
    EXPECT_FALSE(outcome.done);
    EXPECT_EQ(outcome.a(0, 0), a(0, 0));
  }
}

TEST_P(NativeLapack, PackedCholeskyLeavesAnyNanToTheHost) {
  Dense a = definite_matrix(precision(), 20);
  a(3, 12) = a(12, 3) = NAN;
  for (const Call& call : calls_of({&op::pptrf})) {
    const LapackOutcome outcome = run_alone(call, a);
    EXPECT_FALSE(outcome.done);
    EXPECT_EQ(outcome.a(0, 0), a(0, 0));
  }
}

TEST_P(NativeLapack, Lu) {
  for (const Shape& shape : rectangles()) {
    const Dense a = random_matrix(precision(), shape.m, shape.n);
    for_each_plan(call_of(op::getrf), a, {0, 0}, [&](const LapackOutcome& outcome) {
      EXPECT_EQ(outcome.info, 0);
      expect_lu(outcome, a);
    });
  }
}

TEST_P(NativeLapack, LuGoesOnPastZeroPivotsAndNamesTheFirst) {
  for (const int64_t n : orders()) {
    Dense a = random_matrix(precision(), n, n);
    const Dense b = random_matrix(precision(), n, 1);
    const int64_t bad = random_size(n);
    for (int64_t i = 0; i < n; ++i) a(i, bad - 1) = a(i, n - 1) = 0;
    for_each_plan(call_of(op::gesv), a, b, [&](const LapackOutcome& outcome) {
      EXPECT_EQ(outcome.info, bad);
      expect_lu(outcome, a);
      expect_close(outcome.b, b, 0);
    });
  }
}

TEST_P(NativeLapack, LuTakesTheFirstOfEqualPivots) {
  for (int64_t m = 2; m < 70; ++m) {
    Dense a = Number(0.5) * random_matrix(precision(), m, 1);
    const int64_t first = random_size(m - 1);
    a(first - 1, 0) = -3;
    a(m - 1, 0) = is_complex(precision()) ? Number(0, 3) : 3;
    EXPECT_EQ(run_alone(call_of(op::getrf), a).pivots.at(0), first) << m;
  }
}

TEST_P(NativeLapack, PivotsStayInRangeAmongNans) {
  for (const int64_t n : orders()) {
    Dense a = random_matrix(precision(), n, n);
    a(random_size(n) - 1, random_size(n) - 1) = NAN;
    EXPECT_THAT(run_alone(call_of(op::getrf), a).pivots,
                testing::Each(testing::AllOf(testing::Ge(1), testing::Le(n))));
  }
}

TEST_P(NativeLapack, Solvers) {
  for (const int64_t n : orders()) {
    const Dense b = random_matrix(precision(), n, n % 3 == 0 ? 1 : random_size(40));
    const Dense general = random_matrix(precision(), n, n), definite = definite_matrix(precision(), n);
    for (const Call& call : calls_of({&op::posv, &op::potrs, &op::gesv, &op::getrs})) {
      const Dense& a = call.uplo != 0 ? definite : general;
      const auto check = [&](const LapackOutcome& outcome) {
        EXPECT_EQ(outcome.info, 0);
        expect_close(a.transposed(call.trans_a != 0 ? call.trans_a : 'N') * outcome.b, b,
                     a.norm() * outcome.b.norm());
      };
      if (call.is(op::posv) || call.is(op::gesv)) {
        for_each_plan(call, a, b, check);
      } else {
        Call factor = call_of(call.is(op::potrs) ? op::potrf : op::getrf);
        factor.uplo = call.uplo;
        const LapackOutcome factors = run_alone(factor, a);
        for_each_plan(call, factors.a, b, check, factors.pivots);
      }
    }
  }
}

TEST_P(NativeLapack, SolvesWithAPivotWhoseReciprocalOverflows) {
  const double tiny = is_single(precision()) ? 0x1p-130 : 0x1p-1030;
  for (const int64_t n : {2, 11, 90}) {
    Dense a = triangle_of(definite_matrix(precision(), n), 'U');
    a(n - 1, n - 1) = tiny;
    const LapackOutcome outcome = run_alone(call_of(op::gesv), a, a);
    EXPECT_EQ(outcome.info, 0);
    const Dense identity = triangle_of({n, n}, 'U', 'U');
    expect_close(outcome.b, identity, identity.norm());
  }
}

TEST_P(NativeLapack, Inverses) {
  for (const int64_t n : orders()) {
    Dense a = Number(1.0 / 64) * definite_matrix(precision(), n);
    for (const Call& call : calls_of({&op::trtri})) {
      for_each_plan(call, a, {0, 0}, [&](const LapackOutcome& outcome) {
        EXPECT_EQ(outcome.info, 0);
        const Dense identity = triangle_of({n, n}, 'U', 'U');
        expect_close(triangle_of(outcome.a, call.uplo, call.diag) * triangle_of(a, call.uplo, call.diag),
                     identity, identity.norm());
        EXPECT_TRUE(call.diag == 'N' || outcome.a(n - 1, n - 1) == a(n - 1, n - 1));
      });
    }
    const int64_t bad = random_size(n);
    a(bad - 1, bad - 1) = 0;
    for (const Call& call : calls_of({&op::trtri}))
      EXPECT_EQ(run_alone(call, a).info, call.diag == 'N' ? bad : 0);
  }
}

TEST_P(NativeLapack, Qr) {
  for (const Shape& shape : rectangles()) {
    Dense a = random_matrix(precision(), shape.m, shape.n);
    // A column of zeros has no reflector.
    for (int64_t i = 0; shape.m % 4 == 0 && i < shape.m; ++i) a(i, shape.n / 2) = 0;
    for_each_plan(call_of(op::geqrf), a, {0, 0},
                  [&](const LapackOutcome& outcome) { expect_qr(outcome, a); });
  }
}

TEST_P(NativeLapack, QrLeavesInfinitiesNansAndNearOverflowToTheHost) {
  for (const double extreme : {double{INFINITY}, double{NAN}, is_single(precision()) ? 0x1p126 : 0x1p1022}) {
    Dense a = random_matrix(precision(), 20, 12);
    a(0, 11) = extreme;
    const LapackOutcome outcome = run_alone(call_of(op::geqrf), a);
    EXPECT_FALSE(outcome.done);
    EXPECT_EQ(outcome.a(0, 0), a(0, 0));
  }
}

TEST_P(NativeLapack, FactorsHugeAndTinyMatrices) {
  const int reach = is_single(precision()) ? 110 : 1000;
  for (const int exponent : {reach, -reach}) {
    for (const int64_t m : {7, 45}) {
      const Dense a = Number(std::ldexp(1.0, exponent)) * random_matrix(precision(), m, m - 2);
      expect_qr(run_alone(call_of(op::geqrf), a), a);
      expect_lu(run_alone(call_of(op::getrf), a), a);
    }
  }
}

}  // namespace
}  // namespace shunt::test
