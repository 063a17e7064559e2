// The eigenvalues of tridiagonal matrices and the singular values of bidiagonal ones, with their vectors.
#include <cfenv>

#include "tests/backends/native/stage_call.hpp"

namespace shunt::test {
namespace {

class Spectra : public EachStageUnit {
 protected:
  struct Band {
    std::string name;
    Dense d, e;
    int threads;
  };

  // Between them they deflate nothing, all, and clusters, and leave the range in which squares are safe.
  static std::vector<Band> bands() {
    std::vector<Band> all;
    const auto add = [&](const char* name, int64_t n, int count,
                         const std::function<void(int, Number&, Number&)>& change) {
      Dense d = random_matrix(real(), n, 1), e = random_matrix(real(), n, 1);
      for (int i = 0; i < n; ++i) change(i, d(i, 0), e(i, 0));
      all.push_back({name, d, block_of(e, 0, 0, n - 1, 1), count});
    };
    const double far = real() == Precision::s ? 0x1p80 : 0x1p700;
    add("one leaf", 11, 1, [](int, Number&, Number&) {});
    add("random", 70, 3, [](int, Number&, Number&) {});
    add("second difference", 111, 4, [](int, Number& d, Number& e) { d = 2, e = -1; });
    add("glued Wilkinson", 63, 2,
        [](int i, Number& d, Number& e) { d = std::abs(i % 21 - 10), e = i % 21 == 20 ? 0x1p-20 : 1; });
    add("graded", 40, 1, [](int i, Number& d, Number& e) { d *= std::ldexp(1, -i), e *= std::ldexp(1, -i); });
    add("cluster", 40, 1, [](int, Number& d, Number& e) { d = 1, e *= 4 * epsilon(); });
    add("with zeros", 40, 1, [](int i, Number& d, Number& e) { d *= i % 3, e *= i % 7; });
    add("zero", 33, 1, [](int, Number& d, Number& e) { d = e = 0; });
    add("huge", 33, 1, [&](int, Number& d, Number& e) { d *= far, e *= far; });
    add("tiny", 33, 1, [&](int, Number& d, Number& e) { d /= far, e /= far; });
    return all;
  }

  static Dense bidiagonal(const Band& band) {
    return Column(real(), band.d).as_diagonal() + Column(real(), band.e).as_diagonal(1);
  }

  static bool ascends(const Dense& values) {
    for (int64_t i = 1; i < values.rows(); ++i) {
      if (!(values(i - 1, i - 1).real() <= values(i, i).real())) return false;
    }
    return true;
  }

  static void expect_eigenpairs(const Band& band, const Dense& values, const Dense& vectors) {
    const Dense matrix = bidiagonal(band).mirrored('T');
    EXPECT_TRUE(ascends(values));
    EXPECT_TRUE(is_orthonormal(vectors));
    EXPECT_TRUE(is_near(vectors * values * vectors.transposed('C'), matrix));
  }

  static void expect_decomposition(const Dense& matrix, const Dense& u, const Dense& values,
                                   const Dense& vt) {
    EXPECT_TRUE(ascends(Number(-1) * values));
    EXPECT_GE(values(values.rows() - 1, values.rows() - 1).real(), 0);
    EXPECT_TRUE(is_orthonormal(u));
    EXPECT_TRUE(is_orthonormal(vt));
    EXPECT_TRUE(is_near(u * values * vt, matrix));
  }

  // Checked by their vectors.
  Dense eigenvalues_by_rotations(const Band& band) {
    const int64_t n = band.d.rows();
    Column d(real(), band.d), e(real(), band.e);
    const Stored z = store(0, Dense(n, n));
    EXPECT_TRUE(run(op::steqr, n, n, {'I', n, d, e, z, ld(z), work}));
    expect_eigenpairs(band, d.as_diagonal(), z.take());
    return d.as_diagonal();
  }

  std::vector<int32_t> integers = std::vector<int32_t>(2048);
  const Word iwork{integers.data()}, liwork{2048};
};
INSTANTIATE_EACH_UNIT(Spectra);

TEST_P(Spectra, AreFoundByRotationsAndAsStemrWouldFindThem) {
  for (const Band& band : bands()) {
    SCOPED_TRACE(band.name);
    threads = band.threads;
    eigenvalues_by_rotations(band);
    const int64_t n = band.d.rows();
    Column d(real(), band.d), e(real(), band.e), w(real(), n);
    const Stored z = store(0, Dense(n, n));
    int32_t found = 0;
    std::vector<int32_t> support(2 * n);
    ASSERT_TRUE(run(op::stemr, n, n,
                    {'V', 'A',  n,     d,     e,     0, 0, 0, 0, &found, w, z, ld(z), n, support.data(),
                     0,   work, lwork, iwork, liwork}));
    EXPECT_EQ(found, n);
    const Dense vectors = z.take();
    expect_eigenpairs(band, w.as_diagonal(), vectors);
    int64_t outside_support = 0;
    padded(vectors).for_each([&](int64_t i, int64_t j, int64_t) {
      outside_support += (i + 1 < support[2 * j] || i >= support[2 * j + 1]) && vectors(i, j) != 0.0 ? 1 : 0;
    });
    EXPECT_EQ(outside_support, 0);
  }
}

TEST_P(Spectra, OfBidiagonalMatricesAreFoundByRotations) {
  char uplo = 'U';
  for (const Band& band : bands()) {
    SCOPED_TRACE(band.name);
    threads = band.threads, uplo = uplo == 'U' ? 'L' : 'U';
    const int64_t n = band.d.rows();
    Column d(real(), band.d), e(real(), band.e);
    const Dense right_sides = random_matrix(precision(), n, 3);
    const Stored vt = store(0, identity(n, n)), u = store(1, identity(n, n)), c = store(2, right_sides);
    ASSERT_TRUE(run(op::bdsqr, n, n, {uplo, n, n, n, 3, d, e, vt, ld(vt), u, ld(u), c, ld(c), work}));
    const Dense left = u.take();
    expect_decomposition(bidiagonal(band).transposed(uplo == 'U' ? 'N' : 'T'), left, d.as_diagonal(),
                         vt.take());
    EXPECT_TRUE(is_near(left * c.take(), right_sides));
  }
}

// The product of the singular values is the determinant, whose every digit the diagonal gives.
TEST_P(Spectra, KeepTheDigitsOfTinySingularValues) {
  constexpr int64_t n = 12;
  Dense diagonal = random_matrix(real(), n, 1);
  for (int i = 0; i < n; ++i) diagonal(i, 0) = std::ldexp(2 + diagonal(i, 0).real(), -(i * 5 % 12));
  Column d(real(), diagonal), e(real(), random_matrix(real(), n - 1, 1));
  const Stored u = store(0, identity(n, n));
  ASSERT_TRUE(run(op::bdsqr, n, n, {'U', n, 0, n, 0, d, e, work, 1, u, ld(u), work, 1, work}));
  double ratio = 1;
  for (int64_t i = 0; i < n; ++i) ratio *= d[i].real() / diagonal(i, 0).real();
  EXPECT_LT(d[n - 1].real(), 1e-7 * d[0].real());
  EXPECT_NEAR(ratio, 1, 10 * n * epsilon());
}

TEST_P(Spectra, ThatAreNotFiniteAreLeftToTheHost) {
  constexpr int64_t n = 12;
  Dense off_diagonal = random_matrix(real(), n - 1, 1);
  off_diagonal(n - 2, 0) = NAN;
  Column d(real(), random_matrix(real(), n, 1)), e(real(), off_diagonal);
  const Stored z = store(0, Dense(n, n));
  EXPECT_FALSE(run(op::steqr, n, n, {'I', n, d, e, z, ld(z), work}));
  EXPECT_FALSE(run(op::bdsqr, n, n, {'U', n, 0, n, 0, d, e, work, 1, z, ld(z), work, 1, work}));
  EXPECT_EQ(z.take().norm(), 0);
}

TEST_P(Spectra, GetSomeVectorsByInverseIteration) {
  for (const Band& band : bands()) {
    SCOPED_TRACE(band.name);
    const int64_t n = band.d.rows(), first = 1, count = n - 2;
    const Dense values = block_of(eigenvalues_by_rotations(band), first, first, count, count);
    Dense some(count, 1);
    for (int64_t j = 0; j < count; ++j) some(j, 0) = values(j, j);
    Column d(real(), band.d), e(real(), band.e), w(real(), some);
    const Stored z = store(0, Dense(n, count));
    std::vector<int32_t> failures(count, -1);
    ASSERT_TRUE(run(op::stein, n, n, {n, d, e, count, w, 1, n, z, ld(z), work, iwork, failures.data()}));
    EXPECT_EQ(failures, std::vector<int32_t>(count));
    const Dense vectors = z.take();
    EXPECT_TRUE(is_orthonormal(vectors));
    EXPECT_TRUE(is_near(bidiagonal(band).mirrored('T') * vectors, vectors * values));
    if (band.name != "random") continue;
    Column rough(real(), Number(1.01) * some);
    EXPECT_FALSE(run(op::stein, n, n, {n, d, e, count, rough, 1, n, z, ld(z), work, iwork, iwork}));
    EXPECT_FALSE(run(op::stein, n, n, {n, d, e, count, w, 1, n - 1, z, ld(z), work, iwork, iwork}));
  }
}

using RealSpectra = Spectra;
INSTANTIATE_TEST_SUITE_P(, RealSpectra, units_and_precisions({Precision::s, Precision::d}),
                         unit_and_precision);

TEST_P(RealSpectra, AreFoundByDivideAndConquer) {
  char uplo = 'U';
  for (const Band& band : bands()) {
    SCOPED_TRACE(band.name);
    threads = band.threads, uplo = uplo == 'U' ? 'L' : 'U';
    const int64_t n = band.d.rows();
    Column d(real(), band.d), e(real(), band.e), only_d = d, only_e = e, singular_d = d, singular_e = e;
    const Stored z = store(0, Dense(n, n)), u = store(1, Dense(n, n)), vt = store(2, Dense(n, n));
    ASSERT_TRUE(run(op::stedc, n, n, {'I', n, d, e, z, ld(z), work, lwork, iwork, liwork}));
    expect_eigenpairs(band, d.as_diagonal(), z.take());
    const bool takes_values = run(op::sterf, n, n, {n, only_d, only_e});
    EXPECT_EQ(takes_values, n >= 32 && band.name != "graded" && band.name != "with zeros");
    EXPECT_TRUE(!takes_values || is_near(only_d.as_diagonal(), d.as_diagonal()));
    ASSERT_TRUE(run(op::bdsdc, n, n,
                    {uplo, 'I', n, singular_d, singular_e, u, ld(u), vt, ld(vt), work, iwork, work, iwork}));
    expect_decomposition(bidiagonal(band).transposed(uplo == 'U' ? 'N' : 'T'), u.take(),
                         singular_d.as_diagonal(), vt.take());
  }
}

TEST_P(RealSpectra, AreBisectedByIndexAndByValue) {
  for (const Band& band : bands()) {
    if (band.name != "one leaf" && band.name != "second difference") continue;
    SCOPED_TRACE(band.name);
    threads = band.threads;
    const int64_t n = band.d.rows(), first = 2, count = n - 5;
    const Dense all = eigenvalues_by_rotations(band);
    const auto just_below = [&](int64_t i) {
      return Column(real(), (all(i - 1, i - 1) + all(i, i)) / 2.0 * identity(1, 1));
    };
    Column d(real(), band.d), e(real(), band.e), low = just_below(first), high = just_below(first + count),
                                                 tolerance(real(), 1);
    for (const char range : {'I', 'V'}) {
      Column w(real(), n);
      int32_t found = 0, blocks = 0, block_end = 0;
      ASSERT_TRUE(run(op::stebz, n, n,
                      {range, 'B', n, low, high, first + 1, first + count, tolerance, d, e, &found, &blocks,
                       w, iwork, &block_end, work, work}));
      EXPECT_EQ(std::tuple(found, blocks, block_end, integers[count - 1]), std::tuple(count, 1, n, 1));
      EXPECT_TRUE(
          is_near(block_of(w.as_diagonal(), 0, 0, count, count), block_of(all, first, first, count, count)));
    }
  }
}

TEST_P(RealSpectra, AreBisectedDownToZeroWhereTinyNumbersAreFlushed) {
  const int64_t n = 11;
  Dense ones(n - 1, 1);
  for (int64_t i = 0; i < n - 1; ++i) ones(i, 0) = 1;
  const Number twice_least_normal = real() == Precision::s ? 0x1p-125 : 0x1p-1021;
  Column d(real(), n), e(real(), ones), w(real(), n), tolerance(real(), twice_least_normal * identity(1, 1));
  int32_t found = 0, blocks = 0, block_end = 0;
  fenv_t usual;
  std::fegetenv(&usual);
  fenv_t flushing = usual;
#ifdef __x86_64__
  flushing.__mxcsr |= 0x8040;
#else
  flushing.__fpcr |= 1 << 24;
#endif
  std::fesetenv(&flushing);
  const bool ran =
      run(op::stebz, n, n,
          {'I', 'B', n, w, w, 6, 6, tolerance, d, e, &found, &blocks, w, iwork, &block_end, work, work});
  std::fesetenv(&usual);
  ASSERT_TRUE(ran);
  EXPECT_EQ(found, 1);
  EXPECT_LT(std::abs(w[0]), 1e-30);
}

}  // namespace
}  // namespace shunt::test
