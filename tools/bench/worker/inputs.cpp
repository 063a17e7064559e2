#include "tools/bench/worker/inputs.hpp"

#include "tools/bench/random.hpp"
#include "tools/bench/shape.hpp"

namespace shunt::tools {
namespace {

void fill(const Array& array, Random& random) {
  for (int64_t i = 0; i < array.size(); ++i) {
    array.set(i, {random.next(), is_complex(array.precision) ? random.next() : 0});
  }
}

// Random entries of size 0.5 / sqrt(width) make a matrix whose norm is below 1. With this diagonal, or a unit
// one, its triangles are well conditioned, and its Hermitian form is positive definite.
void strengthen_diagonal(const Matrix& matrix, const Array& array, int64_t width) {
  const double scale = 0.5 / std::sqrt(static_cast<double>(width));
  matrix.for_each_stored([&](int64_t i, int64_t j, int64_t index) {
    array.set(index, i == j ? 3.0 + array[index] : scale * array[index]);
  });
}

void make_diagonal_real(const Matrix& matrix, const Array& array) {
  matrix.for_each_stored([&](int64_t i, int64_t j, int64_t index) {
    if (i == j) array.set(index, array[index].real());
  });
}

}  // namespace

std::array<double, 2> scalars_for(const Call& call, const Variation& variation) {
  if (call.is(op::rot)) return {rot_cosine, rot_sine};
  return {call.is(op::scal) || call.is(op::real_scal) ? scal_factor : variation.alpha, variation.beta};
}

std::array<Use, 3> operand_uses(const Call& call) {
  using enum Use;
  const Signature& args = call.operation().args;
  if (driver_of(call) != nullptr)
    return {consumed, solves(call, Solves::generalised) ? consumed : updated, updated};
  if (call.is(op::potrs) || call.is(op::getrs)) return {read, consumed, read};
  if (call.operation().level == Level::lapack) return {consumed, consumed, read};
  if (call.operation().returns != Returns::nothing) return {read, read, read};
  if (call.is(op::axpy) || call.is(op::copy)) return {read, read, updated};
  if (call.operation().level == Level::blas1) return {read, updated, updated};
  if (args.has(Arg::diag)) return {read, consumed, read};
  if (args.has(Arg::beta) || args.has(Arg::real_beta)) return {read, read, updated};
  return {updated, read, read};
}

Matrix stored_a(const Call& call, const Array& a) {
  const Signature& args = call.operation().args;
  if (call.operation().level != Level::blas2 && !call.is(op::pptrf)) return Matrix(a);
  if (call.is(op::gbmv)) return Matrix::banded(a, call.m, call.k, call.ku);
  if (args.has(Arg::k))
    return Matrix::banded(a, call.n, call.uplo == 'L' ? call.k : 0, call.uplo == 'U' ? call.k : 0);
  return args.has(Arg::lda) ? Matrix(a) : Matrix::packed(a, call.n, call.uplo);
}

void fill_inputs(const Call& call, const Operands& operands, std::span<int32_t> pivots) {
  const Signature& args = call.operation().args;
  const auto& [a, b, c] = operands;
  Random random(1);
  for (const Array& array : {a, b, c}) fill(array, random);

  const Matrix matrix = stored_a(call, a);
  const bool is_cholesky =
      call.is(op::potrf) || call.is(op::pptrf) || call.is(op::potrs) || call.is(op::posv);
  if (args.has(Arg::diag) || is_cholesky || call.is(op::getrs)) {
    const bool is_banded = call.operation().level == Level::blas2 && args.has(Arg::k);
    strengthen_diagonal(matrix, a, is_banded ? call.k + 1 : matrix.rows());
  }
  if (call.operation().level == Level::blas3) {
    if (call.is(op::hemm)) make_diagonal_real(matrix, a);
    if (op::is_hermitian_update(call)) make_diagonal_real(Matrix(c), c);
  } else if (args.has(Arg::uplo) && !args.has(Arg::diag)) {
    make_diagonal_real(matrix, a);
  }
  if (solves(call, Solves::generalised)) {
    strengthen_diagonal(Matrix(b), b, call.n);
    make_diagonal_real(Matrix(b), b);
  }

  if (call.is(op::getrs)) {
    for (int64_t i = 0; i < call.n; ++i) pivots[i] = static_cast<int32_t>(i + 1 + random.below(call.n - i));
  }
  if (call.is(op::rotm)) {
    constexpr double full_matrix = -1;
    int64_t i = 0;
    for (const double value : {full_matrix, rot_cosine, -rot_sine, rot_sine, rot_cosine}) a.set(i++, value);
  }
}

}  // namespace shunt::tools
