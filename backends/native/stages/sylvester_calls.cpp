// trsyl. It works on a copy, and leaves to the host the equations that it would scale or perturb.
#include "backends/native/stages/stage.hpp"
#include "backends/native/stages/sylvester.hpp"

namespace shunt::native {
namespace {

struct Trsyl {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [trans_a, trans_b, sign, m, n, a, lda, b, ldb, c, ldc, scale, info] =
        arguments_of<char, char, Int, Int, Int, T*, Int, T*, Int, T*, Int, R*, int32_t*>(call);
    const auto is_valid = [](char trans) {
      return trans == 'N' || trans == 'C' || (trans == 'T' && parts<T> == 1);
    };
    if (!is_valid(trans_a) || !is_valid(trans_b) || std::abs(sign) != 1 || lda < m || ldb < n || ldc < m)
      return false;
    const SchurView<T> left{Matrix<T>{a, lda}.as(trans_a), trans_a == 'N'},
        right{Matrix<T>{b, ldb}.as(trans_b), trans_b == 'N'};
    const R norm =
        largest_column_norm<T>(crew, m, m, {a, lda}) + largest_column_norm<T>(crew, n, n, {b, ldb});
    // The squares in a complex reciprocal stay in range too.
    const R least = std::sqrt(std::numeric_limits<R>::min());
    if (!(norm < 1 / least) || left.has_overlapping_blocks(m) || right.has_overlapping_blocks(n))
      return false;
    const OwnMatrix<T> x(m, n);
    copy_matrix<T>(m, n, {c, ldc}, x);
    const R least_pivot = std::max(2 * std::numeric_limits<R>::epsilon() * norm, least);
    const Sylvester<T> equation{crew.team<T>(), left, right, static_cast<R>(sign), least_pivot, x};
    if (!equation.solve({0, m}, {0, n}) || !(largest_column_norm<T>(crew, m, n, x) < 1 / least)) return false;
    copy_matrix<T>(m, n, x, {c, ldc});
    *scale = 1, *info = 0;
    return true;
  }
};

}  // namespace

Plan::Run sylvester_run(const Routine& routine) {
  return is_one_of(routine, {&op::trsyl}) ? stage_run<Trsyl>(routine.precision) : nullptr;
}

}  // namespace shunt::native
