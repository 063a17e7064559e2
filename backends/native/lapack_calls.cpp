// The LAPACK routines that have kernels.
#include "backends/native/calls.hpp"
#include "backends/native/lapack/cholesky.hpp"
#include "backends/native/lapack/lu.hpp"
#include "backends/native/lapack/qr.hpp"
#include "backends/routine/infinite_pivots.hpp"

namespace shunt::native {
namespace {

bool finish(const Call& call, int64_t info = 0) {
  *static_cast<int32_t*>(call.lapack->info) = static_cast<int32_t>(info);
  return true;
}

// Netlib's potrf stops at a NaN and OpenBLAS's goes on. A program may rely on either, so its host decides.
template <class T>
bool has_nan_on_diagonal(const Triangle<T>& a) {
  for (int64_t j = 0; j < a.order; ++j) {
    if (std::isnan(std::real(a.column(j)[j]))) return true;
  }
  return false;
}

// potrf, potrs and posv.
template <bool factors>
struct Cholesky {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    if (factors && has_nan_on_diagonal(triangle<T>(call))) return false;
    const bool upper = call.uplo == 'U';
    const std::optional<int64_t> info = factors ? cholesky(team, upper, call.n, matrix<T>(call.a)) : 0;
    if (info == 0 && call.k > 0)
      solve_by_cholesky(team, upper, call.n, call.k, matrix<T>(call.a), matrix<T>(call.b));
    return info && finish(call, *info);
  }
};

// On a copy in full storage.
struct PackedCholesky {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    const Triangle<T> packed = triangle<T>(call);
    const int64_t n = call.n, ld = n | 4;  // not a multiple of a large power of two
    const PanelMemory memory(n * ld * sizeof(T));
    if (memory.data<T>() == nullptr) return false;
    const Triangle<T> full{memory.data<T>(), n, ld, packed.upper};
    const auto copy = [&](const Triangle<T>& from, const Triangle<T>& to) {
      for (int64_t j = 0; j < n; ++j) {
        const int64_t first = from.upper ? 0 : j;
        team.kernels.copy(from.upper ? j + 1 : n - j, nullptr, from.column(j) + first, to.column(j) + first);
      }
    };
    copy(packed, full);
    const std::optional<int64_t> info = cholesky(team, packed.upper, n, Matrix<T>{full.data, ld});
    if (!info || (info != 0 && has_nan_on_diagonal(full))) return false;
    copy(full, packed);
    return finish(call, *info);
  }
};

// getrf, getrs and gesv.
template <bool factors>
struct Lu {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    if (is_lu_with_infinite_diagonal(call)) return false;
    auto* pivots = static_cast<int32_t*>(call.lapack->pivots);
    const std::optional<int64_t> info =
        factors ? lu(team, op::rows_of_a(call), call.n, matrix<T>(call.a), pivots) : 0;
    if (info == 0 && call.k > 0)
      solve_by_lu(team, factors ? 'N' : call.trans_a, call.n, call.k, matrix<T>(call.a), pivots,
                  matrix<T>(call.b));
    return info && finish(call, *info);
  }
};

struct Inverse {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    const Matrix<T> a = matrix<T>(call.a);
    for (int64_t j = 0; call.diag == 'N' && j < call.n; ++j) {
      if (a(j, j) == T(0)) return finish(call, j + 1);
    }
    invert_triangle(team, call.uplo == 'U', call.diag == 'U', call.n, a);
    return finish(call);
  }
};

struct Qr {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    if (!householder_qr(team, call.m, call.n, matrix<T>(call.a), static_cast<T*>(call.lapack->values)))
      return false;
    // The best workspace, as Netlib's block size gives it. Old programs read it from one call for the next.
    *static_cast<T*>(call.lapack->work.data) = static_cast<RealOf<T>>(32 * call.n);
    return finish(call);
  }
};

}  // namespace

Plan::Run lapack_run(const Routine& routine) {
  const Precision p = routine.precision;
  if (is_one_of(routine, {&op::potrf, &op::posv})) return run_of<Cholesky<true>>(p);
  if (is_one_of(routine, {&op::potrs})) return run_of<Cholesky<false>>(p);
  if (is_one_of(routine, {&op::pptrf})) return run_of<PackedCholesky>(p);
  if (is_one_of(routine, {&op::getrf, &op::gesv})) return run_of<Lu<true>>(p);
  if (is_one_of(routine, {&op::getrs})) return run_of<Lu<false>>(p);
  if (is_one_of(routine, {&op::trtri})) return run_of<Inverse>(p);
  if (is_one_of(routine, {&op::geqrf})) return run_of<Qr>(p);
  return nullptr;
}

}  // namespace shunt::native
