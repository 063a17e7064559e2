// sytrf and sytrs with their Hermitian kin, pstrf and lauum.
#include "backends/native/stages/indefinite.hpp"
#include "backends/native/stages/semidefinite.hpp"
#include "backends/native/stages/stage.hpp"

namespace shunt::native {
namespace {

struct Sytrf {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, n, a, lda, pivots, work, lwork, info] =
        arguments_of<char, Int, T*, Int, int32_t*, T*, Int, int32_t*>(call);
    if (lwork < 1 || !is_moderate_triangle<T>(crew, uplo, n, {a, lda})) return false;
    const int64_t singular =
        BunchKaufman<T>(crew, {n, {a, lda}, pivots, uplo == 'U', call.is(op::hetrf)}).run();
    succeed(info, work, 64 * n);
    *info = static_cast<int32_t>(singular);
    return true;
  }
};

struct Sytrs {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, n, count, a, lda, pivots, b, ldb, info] =
        arguments_of<char, Int, Int, T*, Int, int32_t*, T*, Int, int32_t*>(call);
    const Indefinite<T> factors{n, {a, lda}, pivots, uplo == 'U', call.is(op::hetrs)};
    if (!is_triangle(uplo, n, lda) || count < 1 || ldb < n || !has_valid_pivots(factors)) return false;
    const Team<T> team = crew.team<T>();
    const Matrix<T> x{b, ldb};
    team.divide(Team<T>::rough_ns(4 * n * n * (count - 1)), count, [&](Range part) {
      // So many columns stay in the L1 cache.
      const int64_t step = std::max<int64_t>((24 << 10) / static_cast<int64_t>(sizeof(T)) / factors.n, 4);
      for (int64_t j = part.begin; j < part.end; j += step)
        solve_indefinite(team.kernels, factors, x, {j, std::min(j + step, part.end)});
    });
    *info = 0;
    return true;
  }
};

struct Pstrf {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, n, data, lda, order, rank, tolerance, work, info] =
        arguments_of<char, Int, T*, Int, int32_t*, int32_t*, R*, R*, int32_t*>(call);
    const Matrix<T> a{data, lda};
    if (!is_moderate_triangle(crew, uplo, n, a)) return false;
    R largest = 0;
    for (int64_t j = 0; j < n; ++j) largest = std::max(largest, std::real(a(j, j)));
    if (largest == 0 || std::isnan(*tolerance)) return false;
    const bool upper = uplo == 'U';
    const OwnMatrix<T> mirror(n, upper ? n : 0);
    const PivotedCholesky<T> cholesky(crew, n, upper ? mirror : a);
    if (upper) copy_triangle_adjoint<T>(crew, n, a, mirror, false);
    const R rounding = static_cast<R>(n) * std::numeric_limits<R>::epsilon() / 2 * largest;
    *rank = static_cast<int32_t>(cholesky.run(*tolerance < 0 ? rounding : *tolerance, order));
    if (upper) copy_triangle_adjoint<T>(crew, n, mirror, a, true);
    *info = *rank < n ? 1 : 0;
    return true;
  }
};

// A = U U', or L' L.
template <class T>
void multiply_by_adjoint(const Team<T>& team, bool upper, int64_t n, Matrix<T> a) {
  if (n <= base_order) {
    const auto u = [&](int64_t i, int64_t j) -> T& { return upper ? a(i, j) : a(j, i); };
    for (int64_t j = 0; j < n; ++j) {
      for (int64_t i = 0; i <= j; ++i) {
        T sum = 0;
        for (int64_t l = j; l < n; ++l) sum += u(i, l) * conjugate(u(j, l));
        u(i, j) = sum;
      }
    }
    return;
  }
  const int64_t first = halve(n), second = n - first;
  const Matrix<T> corner = upper ? a.from(0, first) : a.from(first, 0), last = a.from(first, first);
  const Strided<T> tall = upper ? corner.plain() : corner.adjoint();
  multiply_by_adjoint(team, upper, first, a);
  team.gemm({first, first, second, T(1), tall, tall.adjoint(), T(1), a, upper ? 'U' : 'L'});
  team.triangular({false, !upper, !upper, false, upper ? first : second, upper ? second : first, T(1),
                   last.adjoint(), corner});
  multiply_by_adjoint(team, upper, second, last);
}

struct Lauum {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, n, data, lda, info] = arguments_of<char, Int, T*, Int, int32_t*>(call);
    const Matrix<T> a{data, lda};
    if (!is_triangle(uplo, n, lda)) return false;
    // Libraries differ on a diagonal that is not real.
    for (int64_t j = 0; parts<T> == 2 && j < n; ++j) {
      if (std::imag(a(j, j)) != 0) return false;
    }
    multiply_by_adjoint(crew.team<T>(), uplo == 'U', n, a);
    for (int64_t j = 0; parts<T> == 2 && j < n; ++j) a(j, j) = std::real(a(j, j));
    *info = 0;
    return true;
  }
};

}  // namespace

Plan::Run symmetric_run(const Routine& routine) {
  const Precision p = routine.precision;
  if (is_one_of(routine, {&op::sytrf, &op::hetrf})) return stage_run<Sytrf>(p);
  if (is_one_of(routine, {&op::sytrs, &op::hetrs})) return stage_run<Sytrs>(p);
  if (is_one_of(routine, {&op::pstrf})) return stage_run<Pstrf>(p);
  if (is_one_of(routine, {&op::lauum})) return stage_run<Lauum>(p);
  return nullptr;
}

}  // namespace shunt::native
