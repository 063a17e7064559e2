// The real gghrd and hgeqz.
#include "backends/native/stages/pencil_blocks.hpp"
#include "backends/native/stages/scaled_copy.hpp"

namespace shunt::native {
namespace {

// Q or Z, as the caller gives it.
template <class R>
struct Basis {
  char job;
  Matrix<R> given;

  bool is_wanted() const { return job != 'N'; }
  bool is_valid(int64_t n) const {
    return job == 'V' || job == 'I' ? given.ld >= n : job == 'N' && given.ld >= 1;
  }
  Matrix<R> or_null(Matrix<R> matrix) const { return is_wanted() ? matrix : Matrix<R>{}; }
};

// Without vectors, ggev reduces only the active block, which has to take the same way in both calls.
bool is_worth_taking(int64_t n, int64_t low, int64_t high) {
  return low >= 1 && high <= n && high - low + 1 >= least_stage_order;
}

struct Gghrd {
  template <class R>
  static bool run(const Crew& crew, const Call& call) {
    const auto [of_q, of_z, n, low, high, any_a, lda, any_b, ldb, any_q, ldq, any_z, ldz, info] =
        arguments_of<char, char, Int, Int, Int, R*, Int, R*, Int, R*, Int, R*, Int, int32_t*>(call);
    const Matrix<R> a{any_a, lda}, b{any_b, ldb};
    const Basis<R> q{of_q, {any_q, ldq}}, z{of_z, {any_z, ldz}};
    if (!is_worth_taking(n, low, high) || lda < n || ldb < n || !q.is_valid(n) || !z.is_valid(n) ||
        !is_moderate(largest_column_norm(crew, n, n, a)) ||
        !is_moderate(largest_column_norm(crew, n, n, b, 'U')))
      return false;
    PencilReduction<R> reduction(crew, {n, {low - 1, high}, a, b, q.or_null(q.given), z.or_null(z.given)});
    for (const Basis<R>& each : {q, z}) {
      if (each.job == 'I') set_identity(n, each.given);
    }
    for (int64_t j = 0; j + 1 < n; ++j) clear(n - j - 1, &b(j + 1, j));
    reduction.run();
    *info = 0;
    return true;
  }
};

struct Hgeqz {
  template <class R>
  static Matrix<R> start(int64_t n, const Basis<R>& basis, Matrix<R> copy) {
    if (basis.is_wanted()) clear(n, &copy(0, n));
    if (basis.job == 'V') copy_matrix(n, n, basis.given, copy);
    if (basis.job == 'I') set_identity(n, copy);
    return basis.or_null(copy);
  }

  template <class R>
  static bool run(const Crew& crew, const Call& call) {
    const auto [job, of_q, of_z, n, low, high, h, ldh, t, ldt, real, imaginary, beta, any_q, ldq, any_z, ldz,
                work, lwork, info] = arguments_of<char, char, char, Int, Int, Int, R*, Int, R*, Int, R*, R*,
                                                  R*, R*, Int, R*, Int, R*, Int, int32_t*>(call);
    const Basis<R> q{of_q, {any_q, ldq}}, z{of_z, {any_z, ldz}};
    if ((job != 'E' && job != 'S') || !is_worth_taking(n, low, high) || ldh < n || ldt < n ||
        !q.is_valid(n) || !z.is_valid(n) || lwork < n)
      return false;
    const Range active{low - 1, high};
    const ScaledCopy<R> a(crew, n, active, {h, ldh}, 1), b(crew, n, active, {t, ldt}, 0);
    if (!a.is_usable() || !b.is_usable()) return false;
    const OwnMatrix<R> own_q(n, q.is_wanted() ? n + 1 : 0), own_z(n, z.is_wanted() ? n + 1 : 0);
    const Buffer<Ratio> values(n);
    const Pencil<R> pencil{n, active, a, b, start<R>(n, q, own_q), start<R>(n, z, own_z)};
    if (!QzIteration<R>(crew, pencil, job == 'S').run() ||
        !PencilBlocks<R>(pencil).standardise(values.data()))
      return false;

    a.hand_back(), b.hand_back();
    // laqz0 leaves rounding errors there, and counts on the sweeps to clear them.
    for (int64_t j = active.begin; j + 1 < active.end; ++j) t[j + 1 + j * ldt] = 0;
    if (q.is_wanted()) copy_matrix<R>(n, n, own_q, q.given);
    if (z.is_wanted()) copy_matrix<R>(n, n, own_z, z.given);
    for (int64_t k = 0; k < n; ++k) {
      real[k] = static_cast<R>(values[k].alpha.real() * a.scale_at(k));
      imaginary[k] = static_cast<R>(values[k].alpha.imag() * a.scale_at(k));
      beta[k] = static_cast<R>(values[k].beta * b.scale_at(k));
    }
    return succeed(info, work, n);
  }
};

}  // namespace

Plan::Run pencil_run(const Routine& routine) {
  if (is_one_of(routine, {&op::gghrd})) return stage_run<Gghrd, true>(routine.precision);
  return is_one_of(routine, {&op::hgeqz}) ? stage_run<Hgeqz, true>(routine.precision) : nullptr;
}

}  // namespace shunt::native
