// The reduction of a real pencil to Hessenberg and triangular matrices, and to its generalised Schur form.
#include "tests/backends/native/stage_call.hpp"

namespace shunt::test {
namespace {

class Pencils : public EachStageUnit {
 protected:
  struct Pencil {
    Dense a, b;
    int64_t low = 1, high = a.rows();
  };
  struct Form {
    Dense a, b, q, z;
    std::vector<Number> alpha{}, beta{};
  };

  // Triangular outside `low` to `high`. B is far from singular.
  static Pencil random_pencil(int64_t n, int64_t low, int64_t high) {
    Pencil pencil{random_matrix(precision(), n, n), triangle_of(definite_matrix(precision(), n), 'U'), low,
                  high};
    padded(pencil.a).for_each([&](int64_t i, int64_t j, int64_t) {
      if (i > j && (j < low - 1 || i >= high)) pencil.a(i, j) = 0;
      if (j % 3 == 0) pencil.b(i, j) *= -1;
    });
    return pencil;
  }

  static Dense below(Dense a, int64_t subdiagonals) {
    padded(a).for_each([&](int64_t i, int64_t j, int64_t) { a(i, j) = i > j + subdiagonals ? a(i, j) : 0; });
    return a;
  }

  static void expect_equivalent(const Form& form, const Pencil& pencil) {
    EXPECT_TRUE(is_orthonormal(form.q));
    EXPECT_TRUE(is_orthonormal(form.z));
    EXPECT_TRUE(is_near(form.q * form.a * form.z.transposed('T'), pencil.a));
    EXPECT_TRUE(is_near(form.q * form.b * form.z.transposed('T'), pencil.b));
    EXPECT_EQ(below(form.a, 1).norm() + below(form.b, 0).norm(), 0);
  }

  Form reduced(const Pencil& pencil, char vectors) {
    const int64_t n = pencil.a.rows();
    const Stored a = store(0, pencil.a), b = store(1, pencil.b), q = store(2, Dense(n, n)),
                 z = store(3, Dense(n, n));
    EXPECT_TRUE(run(op::gghrd, n, n,
                    {vectors, vectors, n, pencil.low, pencil.high, a, ld(a), b, ld(b), q, ld(q), z, ld(z)}));
    return {a.take(), b.take(), q.take(), z.take()};
  }

  // Nothing if it is declined, and then unchanged.
  std::optional<Form> schur_of(const Pencil& pencil, char job) {
    const int64_t n = pencil.a.rows();
    const Form start = reduced(pencil, job == 'S' ? 'I' : 'N');
    const char vectors = job == 'S' ? 'V' : 'N';
    const Stored a = store(0, start.a), b = store(1, start.b), q = store(2, start.q), z = store(3, start.z);
    Column real(precision(), n), imaginary(precision(), n), beta(precision(), n);
    const bool done = run(op::hgeqz, n, n,
                          {job, vectors, vectors, n, pencil.low, pencil.high, a, ld(a), b, ld(b), real,
                           imaginary, beta, q, ld(q), z, ld(z), work, lwork});
    Form form{a.take(), b.take(), q.take(), z.take()};
    for (int64_t k = 0; k < n; ++k)
      form.alpha.push_back(real[k] + Number(0, 1) * imaginary[k]), form.beta.push_back(beta[k]);
    if (done) return form;
    for (const auto part : {&Form::a, &Form::b, &Form::q, &Form::z})
      EXPECT_EQ((form.*part + Number(-1) * (start.*part)).norm(), 0);
    return std::nullopt;
  }

  static void expect_complex_pair(const Form& form, int64_t k) {
    const Dense a = block_of(form.a, k, k, 2, 2), b = block_of(form.b, k, k, 2, 2);
    EXPECT_TRUE(b(0, 1) == 0.0 && b(0, 0).real() > 0 && b(1, 1).real() > 0) << k;
    EXPECT_TRUE(form.alpha[k].imag() > 0 && form.alpha[k + 1].imag() < 0) << k;
    for (const int64_t i : {k, k + 1}) {
      const Number alpha = form.alpha[i] / a.norm(), beta = form.beta[i] / b.norm();
      const Dense c = (beta / a.norm()) * a + (-alpha / b.norm()) * b;
      EXPECT_LE(std::abs(c(0, 0) * c(1, 1) - c(0, 1) * c(1, 0)),
                8 * epsilon() * c.norm() * (std::abs(alpha) + std::abs(beta)));
    }
    EXPECT_NEAR(std::abs(form.beta[k] / b(0, 0) * (form.beta[k + 1] / b(1, 1))), 1, 8 * epsilon());
  }

  // Returns the number of complex pairs.
  int expect_schur_form(const Pencil& pencil) {
    const std::optional<Form> form = schur_of(pencil, 'S'), alone = schur_of(pencil, 'E');
    if (!form || !alone) return ADD_FAILURE() << "declined", 0;
    expect_equivalent(*form, pencil);
    EXPECT_EQ(alone->alpha, form->alpha);
    EXPECT_EQ(alone->beta, form->beta);
    int pairs = 0;
    for (int64_t k = 0, n = pencil.a.rows(); k < n; ++k) {
      EXPECT_GT(form->beta[k].real(), 0);
      if (k + 1 < n && form->a(k + 1, k) != 0.0) {
        expect_complex_pair(*form, k++), ++pairs;
        EXPECT_TRUE(k + 1 == n || form->a(k + 1, k) == 0.0);
      } else {
        EXPECT_EQ(std::pair(form->alpha[k], form->beta[k]), std::pair(form->a(k, k), form->b(k, k)));
      }
    }
    return pairs;
  }
};
INSTANTIATE_TEST_SUITE_P(, Pencils, units_and_precisions({Precision::s, Precision::d}), unit_and_precision);

TEST_P(Pencils, AreReducedAndGetTheSameEigenvaluesWithoutVectors) {
  for (const auto& [n, count] : {std::pair{10, 1}, {37, 1}, {101, 3}}) {
    SCOPED_TRACE(n);
    threads = count;
    const Pencil pencil = random_pencil(n, 1 + n / 12, n - n / 20);
    expect_equivalent(reduced(pencil, 'I'), pencil);
    EXPECT_GT(expect_schur_form(pencil), 0);
  }
}

TEST_P(Pencils, GetTheirSchurFormThoughAwkward) {
  constexpr int64_t n = 24;
  const Dense one = identity(n, n), definite = definite_matrix(precision(), n);
  Dense cycle(n, n), graded = one, mirror = one;
  for (int64_t j = 0; j < n; ++j)
    cycle((j + 1) % n, j) = 1, graded(j, j) = std::ldexp(1, static_cast<int>(-j / 2));
  for (int64_t j = 0; j < n / 2; ++j) mirror(j, n - 1 - j) = mirror(n - 1 - j, j) = 2;
  const Pencil random = random_pencil(n, 1, n);
  const Number far = precision() == Precision::s ? 0x1p60 : 0x1p400;
  EXPECT_EQ(expect_schur_form({cycle, one}), n / 2 - 1);
  EXPECT_EQ(expect_schur_form({definite, graded}), 0);
  expect_schur_form({mirror, one});
  expect_schur_form({Dense(n, n) + triangle_of(random.a, 'U'), random.b});
  expect_schur_form({far * random.a, (1.0 / far) * random.b});
}

TEST_P(Pencils, WithInfiniteEigenvaluesOrOddNumbersAreLeftToTheHost) {
  constexpr int64_t n = 16;
  Pencil pencil = random_pencil(n, 1, n);
  pencil.b(5, 5) = 0;
  EXPECT_FALSE(schur_of(pencil, 'S'));
  pencil.a(0, 3) = INFINITY;
  const Stored a = store(0, pencil.a), b = store(1, pencil.b);
  EXPECT_FALSE(run(op::gghrd, n, n, {'N', 'N', n, 1, n, a, ld(a), b, ld(b), work, 1, work, 1}));
  EXPECT_FALSE(run(op::gghrd, n, n, {'N', 'V', n, 1, n, b, ld(b), b, ld(b), work, 1, work, n - 1}));
  EXPECT_FALSE(
      run(op::hgeqz, n, n,
          {'E', 'N', 'N', n, 1, n, a, ld(a), b, ld(b), work, work, work, work, 1, work, 1, work, lwork}));
}

}  // namespace
}  // namespace shunt::test
