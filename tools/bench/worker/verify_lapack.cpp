// Libraries differ in pivots and in the signs of vectors, so LAPACK is judged by residuals and invariants.
#include "tools/bench/shape.hpp"
#include "tools/bench/worker/verify.hpp"

namespace shunt::tools {
namespace {

Vector cholesky_product(char uplo, const Matrix& factor, const Vector& v) {
  const Matrix triangle = factor.triangular(uplo);
  const Matrix adjoint = triangle.transposed('C');
  return uplo == 'L' ? triangle * (adjoint * v) : adjoint * (triangle * v);
}

// P L U v, or with a `trans` other than 'N' the transposed product.
Vector lu_product(const Array& factors, const std::vector<int32_t>& pivots, char trans, Vector v) {
  const auto [rows, columns] = factors.extent;
  const auto rank = static_cast<int64_t>(pivots.size());
  for (const int32_t pivot : pivots) {
    if (pivot < 1 || pivot > rows) throw WrongResult("the pivot {} is out of range", pivot);
  }
  const Matrix lower = Matrix(factors).corner(rows, rank).triangular('L', 'U').transposed(trans);
  const Matrix upper = Matrix(factors).corner(rank, columns).triangular('U').transposed(trans);
  if (trans != 'N') {
    for (int64_t i = 0; i < rank; ++i) std::swap(v[i], v[pivots[i] - 1]);
    return upper * (lower * v);
  }
  v = lower * (upper * v);
  for (int64_t i = rank - 1; i >= 0; --i) std::swap(v[i], v[pivots[i] - 1]);
  return v;
}

// Q R v, where Q is the product of the reflectors I - tau h h' that are stored below the diagonal.
Vector qr_product(const Array& factors, const Array& tau, const Vector& v) {
  const int64_t rows = factors.extent.rows;
  Vector product = Matrix(factors).triangular('U') * v;
  for (int64_t j = tau.size() - 1; j >= 0; --j) {
    const auto h = [&](int64_t i) { return i == j ? 1 : factors[j * rows + i]; };
    Number projection = 0;
    for (int64_t i = j; i < rows; ++i) projection += conj(h(i)) * product[i].value;
    projection *= tau[j];
    for (int64_t i = j; i < rows; ++i) product[i].value -= projection * h(i);
  }
  return product;
}

Vector scaled_by(const Array& diagonal, Vector v) {
  for (int64_t i = 0; i < diagonal.size(); ++i) {
    v[i] = {diagonal[i] * v[i].value, norm(diagonal[i]) * v[i].squares};
  }
  return v;
}

// `direction` is 1 for ascending values and -1 for descending ones.
void verify_spectrum(const Call& call, const Matrix& a, const Array& values, double direction) {
  require_equal(call, "the sum of the squared values", {{Matrix(values).squared_norm()}},
                {{a.squared_norm()}});
  for (int64_t i = 1; i < values.size(); ++i) {
    if (direction * (values[i] - values[i - 1]).real() < 0) throw WrongResult("the values are out of order");
  }
}

void verify_eigensystem(const Call& call, const Outcome& outcome) {
  const Matrix a = Matrix(outcome.before.a).hermitian(call.uplo);
  verify_spectrum(call, a, outcome.values, 1);
  Sum sum;
  Sum trace;
  for (int64_t i = 0; i < call.n; ++i) {
    sum = {sum.value + outcome.values[i], sum.squares + norm(outcome.values[i])};
    trace.value += outcome.before.a[i * call.n + i];
  }
  require_equal(call, "the sum of the values", {sum}, {trace});
  if (call.job == 'N') return;
  const Matrix z(outcome.after.a);
  const Vector v = probe(call.n);
  require_equal(call, "A Z = Z W", a * (z * v), z * scaled_by(outcome.values, v));
  require_equal(call, "Z' Z = I", z.transposed('C') * (z * v), v);
}

void verify_singular_system(const Call& call, const Outcome& outcome) {
  const Matrix a(outcome.before.a);
  const int64_t rank = outcome.values.size();
  verify_spectrum(call, a, outcome.values, -1);
  if (outcome.values[rank - 1].real() < 0) throw WrongResult("a singular value is negative");
  if (call.job == 'N') return;
  const Operands& after = outcome.after;
  const Matrix u(after.b.size() > 0 ? after.b : after.a);
  const Matrix vt(after.c.size() > 0 ? after.c : after.a);
  const Vector v = probe(call.n);
  require_equal(call, "A = U S V'", u.corner(call.m, rank) * scaled_by(outcome.values, vt * v), a * v);
  const Vector left = probe(u.columns());
  require_equal(call, "U' U = I", u.transposed('C') * (u * left), left);
  const Vector right = probe(vt.rows());
  require_equal(call, "V' V = I", vt * (vt.transposed('C') * right), right);
}

void verify_solution(const Call& call, const Outcome& outcome) {
  const Array& a = outcome.before.a;
  const Vector v = probe(call.k);
  const Vector x = Matrix(outcome.after.b) * v;
  const Vector product = call.is(op::potrs)   ? cholesky_product(call.uplo, Matrix(a), x)
                         : call.is(op::getrs) ? lu_product(a, outcome.pivots, call.trans_a, x)
                         : call.is(op::posv)  ? Matrix(a).hermitian(call.uplo) * x
                                              : Matrix(a) * x;
  require_equal(call, "A X = B", product, Matrix(outcome.before.b) * v);
}

}  // namespace

void verify_lapack(const Call& call, const Outcome& outcome) {
  if (outcome.info == INT32_MIN) throw WrongResult("info was not set");
  if (outcome.info != 0) throw WrongResult("info is {}", outcome.info);
  if (call.is(gesdd)) return verify_singular_system(call, outcome);
  if (call.is(op::syevd) || call.is(op::heevd)) return verify_eigensystem(call, outcome);
  if (call.operation().args.has(Arg::b)) verify_solution(call, outcome);

  const Matrix a = stored_a(call, outcome.before.a);
  const Array& factors = outcome.after.a;
  const Vector v = probe(call.n);
  if (call.is(op::potrf) || call.is(op::pptrf) || call.is(op::posv)) {
    require_equal(call, "A = L L'", cholesky_product(call.uplo, stored_a(call, factors), v),
                  a.hermitian(call.uplo) * v);
  } else if (call.is(op::getrf) || call.is(op::gesv)) {
    require_equal(call, "A = P L U", lu_product(factors, outcome.pivots, 'N', v), a * v);
  } else if (call.is(op::geqrf)) {
    require_equal(call, "A = Q R", qr_product(factors, outcome.values, v), a * v);
  } else if (call.is(op::trtri)) {
    const Matrix inverse = Matrix(factors).triangular(call.uplo, call.diag);
    require_equal(call, "A inv(A) = I", a.triangular(call.uplo, call.diag) * (inverse * v), v);
  }
  if (call.uplo != 0 && !call.is(op::pptrf))
    require_other_triangle_kept(call.uplo, outcome.before.a, factors);
}

}  // namespace shunt::tools
