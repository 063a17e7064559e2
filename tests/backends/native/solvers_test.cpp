// The stages of linear solvers: indefinite and semidefinite factors, inverses, conditions and Sylvester's
// equation.
#include <cfenv>

#include "tests/backends/native/stage_call.hpp"

namespace shunt::test {
namespace {

class Solvers : public EachStageUnit {
 protected:
  static Stored store_triangle(size_t index, const Dense& matrix, char uplo) {
    Layout layout = padded(matrix);
    (uplo == 'U' ? layout.below : layout.above) = 0;
    return {index, precision(), matrix, layout};
  }

  // Calls `check(n, uplo)` with one thread and with several.
  template <class Check>
  void for_each_triangle(const Check& check) {
    for (const auto& [n, count] : {std::pair<int64_t, int>{9, 1}, {38, 1}, {101, 3}}) {
      for (const char uplo : {'L', 'U'}) {
        SCOPED_TRACE(testing::Message() << uplo << n);
        threads = count;
        check(n, uplo);
      }
    }
  }

  // With a zero diagonal, which needs pivots of order 2, but for a few large elements.
  static Dense indefinite_matrix(int64_t n, char mirror) {
    Dense matrix = triangle_of(random_matrix(precision(), n, n), 'L').mirrored(mirror);
    for (int64_t i = 0; i < n; ++i) matrix(i, i) = i % 5 == 3 ? 4 : 0;
    return matrix;
  }

  // A real one has blocks of order 2 too. Its eigenvalues have real parts near `shift`.
  static Dense schur_form(int64_t n, double shift) {
    Dense t =
        Number(0.125) * triangle_of(random_matrix(precision(), n, n), 'U') + Number(shift) * identity(n, n);
    for (int64_t i = 1; !is_complex(precision()) && i < n; i += 2 + i % 3 / 2)
      t(i, i) = t(i - 1, i - 1), t(i, i - 1) = -3, t(i - 1, i) = 0.5;
    return t;
  }

  static double one_norm(const Dense& matrix) {
    std::vector<double> sums(matrix.columns());
    padded(matrix).for_each([&](int64_t i, int64_t j, int64_t) { sums[j] += abs(matrix(i, j)); });
    return std::ranges::max(sums);
  }

  // Unit diagonal, with negative numbers in one triangle. Its inverse has none, so the estimate is exact.
  static std::pair<Dense, Dense> triangle_and_inverse(int64_t n, char uplo) {
    Dense t = triangle_of(random_matrix(precision(), n, n), 'L', 'U'), inverse = identity(n, n);
    padded(t).for_each(
        [&](int64_t i, int64_t j, int64_t) { t(i, j) = i > j ? -std::abs(t(i, j).real()) / 16 : t(i, j); });
    padded(t).for_each([&](int64_t i, int64_t j, int64_t) {
      for (int64_t l = j; l < i; ++l) inverse(i, j) -= t(i, l) * inverse(l, j);
    });
    const char trans = uplo == 'L' ? 'N' : 'T';
    return {t.transposed(trans), inverse.transposed(trans)};
  }

  static Column number(double value) { return {real(), Number(value) * identity(1, 1)}; }
};
INSTANTIATE_EACH_UNIT(Solvers);

TEST_P(Solvers, FactorAndSolveIndefiniteSystems) {
  for_each_triangle([&](int64_t n, char uplo) {
    for (const char mirror : {'T', adjoint()}) {
      const Dense matrix = indefinite_matrix(n, mirror), right = random_matrix(precision(), n, n / 4);
      const Stored a = store_triangle(0, matrix, uplo), b = store(1, right);
      std::vector<int32_t> pivots(n);
      ASSERT_TRUE(
          run(mirror == 'C' ? op::hetrf : op::sytrf, n, n, {uplo, n, a, ld(a), pivots.data(), work, 1}));
      EXPECT_LT(std::ranges::min(pivots), 0);
      ASSERT_TRUE(run(mirror == 'C' ? op::hetrs : op::sytrs, n, n,
                      {uplo, n, right.columns(), a, ld(a), pivots.data(), b, ld(b)}));
      a.take();
      const Dense x = b.take();
      EXPECT_LE((matrix * x + Number(-1) * right).norm(), 4 * epsilon() * matrix.norm() * x.norm());
    }
  });
}

TEST_P(Solvers, NameTheFirstZeroPivotOfAnIndefiniteMatrix) {
  constexpr int64_t n = 20;
  Dense matrix = definite_matrix(precision(), n);
  for (int64_t i = 0; i < n; ++i) matrix(i, 4) = matrix(4, i) = matrix(i, 13) = matrix(13, i) = 0;
  std::vector<int32_t> pivots(n);
  for (const char uplo : {'L', 'U'}) {
    const Stored a = store_triangle(0, matrix, uplo);
    expected_info = uplo == 'L' ? 5 : 14;
    ASSERT_TRUE(run(op::sytrf, n, n, {uplo, n, a, ld(a), pivots.data(), work, 1}));
    EXPECT_TRUE(std::isfinite(a.take().norm()));
  }
}

TEST_P(Solvers, FactorSemidefiniteMatricesUpToTheirRank) {
  for_each_triangle([&](int64_t n, char uplo) {
    for (const int64_t rank : {n, n / 2 + 1}) {
      const Dense root = random_matrix(precision(), n, rank),
                  matrix = rank == n ? definite_matrix(precision(), n) : root * root.transposed('C');
      const Stored a = store_triangle(0, matrix, uplo);
      std::vector<int32_t> order(n);
      int32_t found = 0;
      Column tolerance = number(rank == n ? -1 : 1e-2);
      expected_info = rank < n ? 1 : 0;
      ASSERT_TRUE(run(op::pstrf, n, n, {uplo, n, a, ld(a), order.data(), &found, tolerance, work}));
      ASSERT_EQ(found, rank);
      const Dense l = block_of(a.take().transposed(uplo == 'L' ? 'N' : 'C'), 0, 0, n, rank);
      Dense permuted(n, n);
      padded(matrix).for_each(
          [&](int64_t i, int64_t j, int64_t) { permuted(i, j) = matrix(order[i] - 1, order[j] - 1); });
      EXPECT_TRUE(is_near(l * l.transposed('C'), permuted));
      for (int64_t j = 1; j < rank; ++j) EXPECT_LE(l(j, j).real(), l(j - 1, j - 1).real());
    }
  });
}

TEST_P(Solvers, MultiplyATriangleByItsAdjoint) {
  for_each_triangle([&](int64_t n, char uplo) {
    const Dense t = triangle_of(definite_matrix(precision(), n), uplo);
    const Stored a = store_triangle(0, t, uplo);
    ASSERT_TRUE(run(op::lauum, n, n, {uplo, n, a, ld(a)}));
    EXPECT_TRUE(
        is_near(a.take(), triangle_of(uplo == 'U' ? t * t.transposed('C') : t.transposed('C') * t, uplo)));
  });
}

TEST_P(Solvers, EstimateConditions) {
  for_each_triangle([&](int64_t n, char uplo) {
    const auto [t, inverse] = triangle_and_inverse(n, uplo);
    const auto [other, other_inverse] = triangle_and_inverse(n, uplo == 'U' ? 'L' : 'U');
    const Stored a = store_triangle(0, t, uplo), both = store(1, t + other + Number(-1) * identity(n, n));
    Column norm = number(2), reciprocal = number(0);
    const auto times = [&](double condition) { return reciprocal[0].real() * condition; };
    const double error = 20 * epsilon();
    for (const char kind : {'1', 'O', 'I'}) {
      const char trans = kind == 'I' ? 'T' : 'N';
      ASSERT_TRUE(
          run(op::trcon, n, n, {kind, uplo, kind == 'O' ? 'U' : 'N', n, a, ld(a), reciprocal, work, work}));
      EXPECT_NEAR(times(one_norm(t.transposed(trans)) * one_norm(inverse.transposed(trans))), 1, error);
      ASSERT_TRUE(run(op::gecon, n, n, {kind, n, both, ld(both), norm, reciprocal, work, work}));
      const Dense of_lu = uplo == 'U' ? inverse * other_inverse : other_inverse * inverse;
      EXPECT_NEAR(times(2 * one_norm(of_lu.transposed(trans))), 1, error);
    }
    ASSERT_TRUE(run(op::pocon, n, n, {uplo, n, a, ld(a), norm, reciprocal, work, work}));
    EXPECT_NEAR(times(2 * one_norm(uplo == 'U' ? inverse * inverse.transposed('T')
                                               : inverse.transposed('T') * inverse)),
                1, error);
  });
}

// Its solves give exact zeros. LAPACK counts those as positive, and so stops short of the true 1 / 18.
TEST_P(Solvers, EstimateABidiagonalMatrixsConditionAsLapackDoes) {
  constexpr int64_t n = 9;
  Dense matrix = identity(n, n);
  for (int64_t j = 1; j < n; ++j) matrix(j - 1, j) = 1;
  const Stored a = store(0, matrix);
  Column reciprocal = number(0);
  ASSERT_TRUE(run(op::trcon, n, n, {'1', 'U', 'N', n, a, ld(a), reciprocal, work, work}));
  EXPECT_NEAR(reciprocal[0].real(), 0.09, 1e-6);
}

TEST_P(Solvers, SolveSylvestersEquation) {
  for_each_triangle([&](int64_t m, char uplo) {
    const int64_t n = uplo == 'U' ? m + 11 : std::max<int64_t>(m / 3, 9);
    const int sign = uplo == 'U' ? 1 : -1;
    const Dense left = schur_form(m, 2), right = schur_form(n, sign),
                given = random_matrix(precision(), m, n);
    for (const char trans_a : {'N', adjoint()}) {
      for (const char trans_b : {'N', 'C'}) {
        const Stored a = store(0, left), b = store(1, right), c = store(2, given);
        Column scale = number(0);
        ASSERT_TRUE(
            run(op::trsyl, m, n, {trans_a, trans_b, sign, m, n, a, ld(a), b, ld(b), c, ld(c), scale}));
        const Dense x = c.take();
        EXPECT_EQ(scale[0], 1.0);
        EXPECT_TRUE(
            is_near(left.transposed(trans_a) * x + Number(sign) * (x * right.transposed(trans_b)), given));
      }
    }
  });
}

TEST_P(Solvers, LeaveDoubtfulCallsToTheHostUnchanged) {
  constexpr int64_t n = 12;
  const Dense t = schur_form(n, 2), given = random_matrix(precision(), n, n);
  Dense singular = triangle_of(t, 'U'), infinite = t;
  singular(7, 7) = 0, infinite(3, 5) = INFINITY;
  std::vector<int32_t> pivots(n, 1);
  Column one = number(1), result = number(-1);
  const Stored b = store(1, t), c = store(2, given);
  std::feclearexcept(FE_ALL_EXCEPT);
  for (const Dense& matrix : {singular, infinite}) {
    const Stored a = store(0, matrix);
    EXPECT_FALSE(run(op::gecon, n, n, {'1', n, a, ld(a), one, result, work, work}));
    EXPECT_FALSE(run(op::pocon, n, n, {'U', n, a, ld(a), one, result, work, work}));
    EXPECT_FALSE(run(op::trcon, n, n, {'1', 'U', 'N', n, a, ld(a), result, work, work}));
  }
  const Stored a = store(0, infinite);
  EXPECT_FALSE(run(op::sytrf, n, n, {'U', n, a, ld(a), pivots.data(), work, 1}));
  EXPECT_FALSE(run(op::pstrf, n, n, {'U', n, a, ld(a), pivots.data(), work, one, work}));
  EXPECT_FALSE(run(op::trsyl, n, n, {'N', 'N', 1, n, n, a, ld(a), b, ld(b), c, ld(c), result}));
  // A and -sign B share their eigenvalues.
  EXPECT_FALSE(run(op::trsyl, n, n, {'N', 'N', -1, n, n, b, ld(b), b, ld(b), c, ld(c), result}));
  EXPECT_FALSE(run(op::lauum, n, n, {'U', n, c, n - 1}));
  for (const int32_t pivot : {0, 13, -2}) {
    pivots.back() = pivot;
    EXPECT_FALSE(run(op::sytrs, n, n, {'L', n, n, b, ld(b), pivots.data(), c, ld(c)}));
  }
  pivots.at(n - 2) = -2;
  const Stored tiny = store(0, Number(real() == Precision::s ? 1e-39 : 1e-310) * given);
  EXPECT_FALSE(run(op::sytrs, n, n, {'L', n, n, tiny, ld(tiny), pivots.data(), c, ld(c)}));
  EXPECT_EQ(std::fetestexcept(FE_INVALID | FE_DIVBYZERO), 0);
  EXPECT_EQ(result[0], -1.0);
  EXPECT_EQ((c.take() + Number(-1) * given).norm(), 0);
}

}  // namespace
}  // namespace shunt::test
