// sytrd, gebrd, gehrd and sygst, and the drivers syevd and heevd.
#include "backends/native/stages/bidiagonal.hpp"
#include "backends/native/stages/divide_and_conquer.hpp"
#include "backends/native/stages/generalised.hpp"
#include "backends/native/stages/hessenberg.hpp"
#include "backends/native/stages/reflectors.hpp"
#include "backends/native/stages/stage.hpp"
#include "backends/native/stages/tridiagonal.hpp"
#include "backends/routine/check.hpp"

namespace shunt::native {
namespace {

struct Sytrd {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, n, a, lda, d, e, tau, work, lwork, info] =
        arguments_of<char, Int, T*, Int, R*, R*, T*, T*, Int, int32_t*>(call);
    if (lwork < 1 || !is_moderate_triangle<T>(crew, uplo, n, {a, lda})) return false;
    Tridiagonaliser<T>(crew, n).run(uplo == 'U', {a, lda}, d, e, tau);
    return succeed(info, work, 32 * n);
  }
};

struct Gebrd {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [m, n, a, lda, d, e, tauq, taup, work, lwork, info] =
        arguments_of<Int, Int, T*, Int, R*, R*, T*, T*, T*, Int, int32_t*>(call);
    if (lda < m || lwork < std::max(m, n) ||
        !(largest_column_norm<T>(crew, m, n, {a, lda}) < Bidiagonaliser<T>::largest_norm))
      return false;
    Bidiagonaliser<T> reduction(crew, std::max(m, n), std::min(m, n));
    if (m >= n) {
      reduction.run({a, lda}, d, e, tauq, taup);
    } else {
      const OwnMatrix<T> tall(n, m);
      copy_adjoint<T>(crew, n, m, {a, lda}, tall);
      reduction.run(tall, d, e, taup, tauq);
      copy_adjoint<T>(crew, m, n, tall, {a, lda});
    }
    return succeed(info, work, 32 * (m + n));
  }
};

struct Gehrd {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [n, low, high, a, lda, tau, work, lwork, info] =
        arguments_of<Int, Int, Int, T*, Int, T*, T*, Int, int32_t*>(call);
    if (low < 1 || high <= low || high > n || lda < n || lwork < n ||
        !is_moderate(largest_column_norm<T>(crew, n, n, {a, lda})))
      return false;
    reduce_to_hessenberg<T>(crew, n, {low - 1, high}, {a, lda}, tau);
    return succeed(info, work, 32 * n + 65 * 64);
  }
};

struct Sygst {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [type, uplo, n, a, lda, b, ldb, info] =
        arguments_of<Int, char, Int, T*, Int, T*, Int, int32_t*>(call);
    if (type != 1 || !is_triangle(uplo, n, lda) || ldb < n) return false;
    reduce_to_standard<T>(crew, uplo == 'U', n, {a, lda}, {b, ldb});
    *info = 0;
    return true;
  }
};

// Whole, so that a host whose inner calls do not come back gains too. The host has to scale extreme matrices.
struct Syevd {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const int64_t n = call.n;
    const Matrix<T> a = matrix<T>(call.a);
    const R norm = largest_column_norm(crew, n, n, a, call.uplo);
    const R least = std::sqrt(std::numeric_limits<R>::min() / std::numeric_limits<R>::epsilon());
    if (!(norm > least && norm < 1 / least)) return false;
    Tridiagonaliser<T> reduction(crew, n);
    DivideAndConquer<R> solver(crew, Wanted::eigenvectors, n);
    const BlockReflector<T> reflector(crew, n - 1, n - 1, n);

    LapackArguments& lapack = *call.lapack;
    T* const work = static_cast<T*>(lapack.work.data);
    R *const reals = static_cast<R*>(parts<T> == 2 ? lapack.rwork.data : work + n),
             *values = static_cast<R*>(lapack.values);
    const Matrix<R> real_vectors{reals + n, n};
    const Matrix<T> vectors{work + 2 * n, n};
    const bool upper = call.uplo == 'U';
    reduction.run(upper, a, values, reals, work);
    const bool converged = solver.run(values, reals, real_vectors);
    if constexpr (parts<T> == 2) std::copy_n(real_vectors.data, n * n, vectors.data);
    reflector.apply(
        {upper ? Stored::ql : Stored::qr, n - 1, n - 1, upper ? a.from(0, 1) : a.from(1, 0), work}, true,
        false, n, vectors.from(upper ? 0 : 1, 0));
    copy_matrix(n, n, vectors, a);

    *work = as_workspace_size<R>(least_workspace(call, Arg::lwork));
    if (parts<T> == 2) *reals = as_workspace_size<R>(least_workspace(call, Arg::lrwork));
    *static_cast<int32_t*>(lapack.iwork.data) = static_cast<int32_t>(least_workspace(call, Arg::liwork));
    *static_cast<int32_t*>(lapack.info) = converged ? 0 : 1;
    return true;
  }
};

}  // namespace

Plan::Run reduction_run(const Routine& routine) {
  const Precision p = routine.precision;
  if (is_one_of(routine, {&op::sytrd})) return stage_run<Sytrd>(p);
  if (is_one_of(routine, {&op::gebrd})) return stage_run<Gebrd>(p);
  if (is_one_of(routine, {&op::gehrd})) return stage_run<Gehrd>(p);
  if (is_one_of(routine, {&op::sygst})) return stage_run<Sygst>(p);
  if (is_one_of(routine, {&op::syevd, &op::heevd})) return stage_run<Syevd>(p);
  return nullptr;
}

}  // namespace shunt::native
