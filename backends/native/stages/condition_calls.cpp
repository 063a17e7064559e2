// gecon, pocon and trcon. They use the caller's workspace, and leave what could overflow to the host.
#include "backends/native/lapack/solve.hpp"
#include "backends/native/stages/condition.hpp"
#include "backends/native/stages/stage.hpp"

namespace shunt::native {
namespace {

bool is_one_norm(char norm) { return norm == 'O' || norm == '1'; }

template <class T>
struct Factors {
  Team<T> team;
  int64_t n;
  Matrix<T> a;
  T* x;

  void solve(bool upper, char diag, bool adjoint) const {
    const char trans = !adjoint ? 'N' : parts<T> == 2 ? 'C' : 'T';
    if (!divides_triangle(n, 1, team.threads))
      return team.kernels.trsv({a.data, n, a.ld, upper}, trans, diag == 'U', x);
    solve_from_left<T>(team, upper != adjoint, diag, n, 1, a.as(trans), {x, n});
  }

  // `invert(adjoint)` solves with the whole matrix.
  template <class Invert>
  bool finish(RealOf<T> norm, const Invert& invert, RealOf<T>* reciprocal, int32_t* info) const {
    if (!(norm > 0) || !is_moderate(norm)) return false;
    const std::optional<RealOf<T>> of_inverse = estimate_norm(n, x, x + n, invert);
    if (of_inverse) *reciprocal = 1 / *of_inverse / norm, *info = 0;
    return of_inverse.has_value();
  }
};

struct Gecon {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [kind, n, a, lda, norm, reciprocal, work, more_work, info] =
        arguments_of<char, Int, T*, Int, R*, R*, T*, void*, int32_t*>(call);
    const Factors<T> lu{crew.team<T>(), n, {a, lda}, work};
    const auto invert = [&, by_rows = kind == 'I'](bool of_adjoint) {
      const bool adjoint = of_adjoint != by_rows;
      for (const bool upper : {adjoint, !adjoint}) lu.solve(upper, upper ? 'N' : 'U', adjoint);
    };
    return (is_one_norm(kind) || kind == 'I') && lda >= n && lu.finish(*norm, invert, reciprocal, info);
  }
};

struct Pocon {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, n, a, lda, norm, reciprocal, work, more_work, info] =
        arguments_of<char, Int, T*, Int, R*, R*, T*, void*, int32_t*>(call);
    const Factors<T> cholesky{crew.team<T>(), n, {a, lda}, work};
    const auto invert = [&, upper = uplo == 'U'](bool /*adjoint*/) {
      for (const bool adjoint : {upper, !upper}) cholesky.solve(upper, 'N', adjoint);
    };
    return is_triangle(uplo, n, lda) && cholesky.finish(*norm, invert, reciprocal, info);
  }
};

// The largest sum of a column's moduli, or of a row's. `sums` is room for n numbers.
template <class T, class R = RealOf<T>>
R triangle_norm(const Factors<T>& t, bool upper, bool unit, bool by_rows, R* sums) {
  std::fill_n(sums, t.n, R(unit ? 1 : 0));
  for (int64_t j = 0; j < t.n; ++j) {
    const Range rows = upper ? Range{0, unit ? j : j + 1} : Range{unit ? j + 1 : j, t.n};
    if (parts<T> == 1 && !by_rows) {
      sums[j] += t.team.kernels.asum(rows.size(), nullptr, &t.a(rows.begin, j), nullptr);
    } else {
      for (int64_t i = rows.begin; i < rows.end; ++i) sums[by_rows ? i : j] += std::abs(t.a(i, j));
    }
  }
  const bool has_nan = std::any_of(sums, sums + t.n, [](R sum) { return std::isnan(sum); });
  return has_nan ? NAN : *std::max_element(sums, sums + t.n);
}

struct Trcon {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [kind, uplo, diag, n, a, lda, reciprocal, work, more_work, info] =
        arguments_of<char, char, char, Int, T*, Int, R*, T*, void*, int32_t*>(call);
    const bool by_rows = kind == 'I', upper = uplo == 'U';
    if ((!is_one_norm(kind) && !by_rows) || !is_triangle(uplo, n, lda) || (diag != 'U' && diag != 'N'))
      return false;
    const Factors<T> triangle{crew.team<T>(), n, {a, lda}, work};
    const R norm = triangle_norm(triangle, upper, diag == 'U', by_rows, reinterpret_cast<R*>(work));
    const auto invert = [&, diag = diag](bool adjoint) { triangle.solve(upper, diag, adjoint != by_rows); };
    return triangle.finish(norm, invert, reciprocal, info);
  }
};

}  // namespace

Plan::Run condition_run(const Routine& routine) {
  if (is_one_of(routine, {&op::gecon})) return stage_run<Gecon>(routine.precision);
  if (is_one_of(routine, {&op::pocon})) return stage_run<Pocon>(routine.precision);
  if (is_one_of(routine, {&op::trcon})) return stage_run<Trcon>(routine.precision);
  return nullptr;
}

}  // namespace shunt::native
