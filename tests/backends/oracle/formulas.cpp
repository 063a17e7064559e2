#include "tests/backends/oracle/formulas.hpp"

#include "backends/routine/table.hpp"

namespace shunt::test {
namespace {

using Storage = Layout::Storage;
using Written = std::array<bool, 3>;
constexpr Written writes_a{true, false, false};
constexpr Written writes_b{false, true, false};
constexpr Written writes_c{false, false, true};

bool has(const Call& call, Arg arg) { return call.operation().args.has(arg); }

Layout vector_of(int64_t length) { return {Storage::vector, length, 1}; }

Layout matrix_of(int64_t rows, int64_t columns, char trans = 'N') {
  return {Storage::full, trans == 'N' ? rows : columns, trans == 'N' ? columns : rows};
}

Layout triangle_of(int64_t order, char uplo, Storage storage = Storage::full, int64_t width = INT32_MAX) {
  return {storage, order, order, uplo == 'L' ? width : 0, uplo == 'U' ? width : 0};
}

std::array<Layout, 3> level2_layouts(const Call& call) {
  if (has(call, Arg::m)) {
    const Layout a = call.is(op::gbmv) ? Layout{Storage::banded, call.m, call.n, call.k, call.ku}
                                       : matrix_of(call.m, call.n);
    const bool plain = call.trans_a == 'N';
    return {a, vector_of(plain ? call.n : call.m), vector_of(plain ? call.m : call.n)};
  }
  const Layout a = has(call, Arg::k) ? triangle_of(call.n, call.uplo, Storage::banded, call.k)
                                     : triangle_of(call.n, call.uplo,
                                                   has(call, Arg::lda) ? Storage::full : Storage::packed);
  return {a, vector_of(call.n), vector_of(has(call, Arg::y) ? call.n : 0)};
}

std::array<Layout, 3> level3_layouts(const Call& call) {
  const Layout output = matrix_of(call.m, call.n);
  if (call.is(op::gemm)) {
    return {matrix_of(call.m, call.k, call.trans_a), matrix_of(call.k, call.n, call.trans_b), output};
  }
  if (has(call, Arg::side)) {
    return {triangle_of(call.side == 'L' ? call.m : call.n, call.uplo), output,
            has(call, Arg::c) ? output : Layout{}};
  }
  const Layout factor = matrix_of(call.n, call.k, call.trans_a);
  return {factor, has(call, Arg::b) ? factor : Layout{}, triangle_of(call.n, call.uplo)};
}

// X, where `triangle` X = `right`.
Dense solve(const Dense& triangle, bool upper, Dense right) {
  const int64_t n = triangle.rows();
  const Dense rows = triangle.transposed('T');
  for (int64_t j = 0; j < right.columns(); ++j) {
    for (int64_t step = 0; step < n; ++step) {
      const int64_t l = upper ? n - 1 - step : step;
      const int64_t known = upper ? l + 1 : 0;
      right(l, j) =
          (right(l, j) - wide_dot(step, rows.column(l) + known, right.column(j) + known)) / triangle(l, l);
    }
  }
  return right;
}

Number reduce(const Call& call, Number alpha, const Dense& x, const Dense& y) {
  if (call.is(op::nrm2)) return x.norm();
  if (has(call, Arg::y)) {
    return (x.transposed(call.is(op::dotc) ? 'C' : 'T') * y)(0, 0) + (call.is(op::sdsdot) ? alpha : 0);
  }
  double sum = 0, largest = -1, index = 0;
  for (int64_t i = 0; i < x.rows(); ++i) {
    const double size = std::abs(x(i, 0).real()) + std::abs(x(i, 0).imag());
    sum += size;
    if (size > largest) index = static_cast<double>(i + 1);
    largest = std::max(largest, size);
  }
  return call.is(op::asum) ? sum : index;
}

Written level1(const Call& call, Number alpha, Number beta, Values& values) {
  auto& [parameters, x, y, result] = values;
  if (call.operation().returns != Returns::nothing) {
    result = reduce(call, alpha, x, y);
    return {};
  }
  if (!has(call, Arg::y)) {
    x = alpha * x;
    return writes_b;
  }
  if (call.is(op::axpy) || call.is(op::copy)) {
    y = call.is(op::axpy) ? alpha * x + y : x;
    return writes_c;
  }
  std::array<Number, 4> h{0, 1, 1, 0};  // by columns
  if (call.is(op::rot)) h = {alpha, -beta, beta, alpha};
  if (call.is(op::rotm)) h = {parameters(1, 0), parameters(2, 0), parameters(3, 0), parameters(4, 0)};
  const Dense old_x = x;
  x = h[0] * old_x + h[2] * y;
  y = h[1] * old_x + h[3] * y;
  return {false, true, true};
}

Written triangular(const Call& call, Number alpha, const Dense& a, Dense& b) {
  const Dense t = a.transposed(call.trans_a);
  const bool upper = (call.uplo == 'U') == (call.trans_a == 'N');
  if (has(call, Arg::alpha)) b = alpha * b;
  if (!call.is(op::trsm) && !call.is(op::trsv) && !call.is(op::tbsv) && !call.is(op::tpsv)) {
    b = call.side == 'R' ? b * t : t * b;
  } else {
    b = call.side == 'R' ? solve(t.transposed('T'), !upper, b.transposed('T')).transposed('T')
                         : solve(t, upper, b);
  }
  return writes_b;
}

Written level2(const Call& call, Number alpha, Number beta, Values& values) {
  auto& [a, x, y, result] = values;
  if (has(call, Arg::beta)) {
    // An empty matrix leaves y alone, whatever beta is.
    if (a.rows() == 0 || a.columns() == 0) return {};
    y = alpha * ((has(call, Arg::uplo) ? a.mirrored('C') : a.transposed(call.trans_a)) * x) + beta * y;
    return writes_c;
  }
  const Dense term = alpha * (x * (has(call, Arg::y) ? y : x).transposed(call.is(op::ger) ? 'T' : 'C'));
  a = a + (has(call, Arg::uplo) && has(call, Arg::y) ? term + term.transposed('C') : term);
  return writes_a;
}

Written level3(const Call& call, Number alpha, Number beta, Values& values) {
  auto& [a, b, c, result] = values;
  const char mirror = call.is(op::hemm) || call.is(op::herk) || call.is(op::her2k) ? 'C' : 'T';
  if (call.is(op::gemm)) {
    c = alpha * (a.transposed(call.trans_a) * b.transposed(call.trans_b)) + beta * c;
  } else if (has(call, Arg::side)) {
    c = alpha * (call.side == 'L' ? a.mirrored(mirror) * b : b * a.mirrored(mirror)) + beta * c;
  } else {
    const Dense& other = has(call, Arg::b) ? b : a;
    const Dense term =
        alpha * (call.trans_a == 'N' ? a * other.transposed(mirror) : a.transposed(mirror) * other);
    c = (has(call, Arg::b) ? term + term.transposed(mirror) : term) + beta * c;
  }
  return writes_c;
}

}  // namespace

std::array<Layout, 3> layouts_of(const Call& call) {
  if (call.operation().level == Level::blas2) return level2_layouts(call);
  if (call.operation().level == Level::blas3) return level3_layouts(call);
  return {matrix_of(call.is(op::rotm) ? 5 : 0, 1), vector_of(call.n),
          vector_of(has(call, Arg::y) ? call.n : 0)};
}

Written apply_formula(const Call& call, Number alpha, Number beta, Values& values) {
  if (has(call, Arg::diag)) return triangular(call, alpha, values.a, values.b);
  if (call.operation().level == Level::blas1) return level1(call, alpha, beta, values);
  return (call.operation().level == Level::blas2 ? level2 : level3)(call, alpha, beta, values);
}

}  // namespace shunt::test
