// ormqr, ormql and ormlq, and orgqr, orgql and orglq.
#include "backends/native/stages/reflectors.hpp"
#include "backends/native/stages/stage.hpp"

namespace shunt::native {
namespace {

Stored storage_of(const Call& call) {
  if (call.is(op::ormqr) || call.is(op::orgqr)) return Stored::qr;
  return call.is(op::ormql) || call.is(op::orgql) ? Stored::ql : Stored::lq;
}

// Copying long reflectors into new pages took five times the host's whole time at 200000 by 10.
bool is_too_thin(int64_t length, int64_t count, int64_t breadth) {
  return length > 20000 && count * breadth < 1000;
}

struct Apply {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [side, trans, m, n, k, a, lda, tau, c, ldc, work, lwork, info] =
        arguments_of<char, char, Int, Int, Int, T*, Int, T*, T*, Int, T*, Int, int32_t*>(call);
    const Stored stored = storage_of(call);
    const int64_t length = side == 'L' ? m : n, breadth = side == 'L' ? n : m;
    if ((side != 'L' && side != 'R') || (trans != 'N' && trans != (parts<T> == 2 ? 'C' : 'T')) || k < 1 ||
        k > length || lda < (stored == Stored::lq ? k : length) || ldc < m || lwork < breadth ||
        is_too_thin(length, k, breadth) || !is_moderate(largest_column_norm<T>(crew, m, n, {c, ldc})))
      return false;
    BlockReflector<T>(crew, length, k, breadth)
        .apply({stored, length, k, {a, lda}, tau}, side == 'L', (trans == 'N') == (stored == Stored::lq),
               breadth, {c, ldc});
    return succeed(info, work, 32 * breadth + 65 * 64);
  }
};

struct Form {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [m, n, k, a, lda, tau, work, lwork, info] =
        arguments_of<Int, Int, Int, T*, Int, T*, T*, Int, int32_t*>(call);
    const Stored stored = storage_of(call);
    const int64_t length = stored == Stored::lq ? n : m, breadth = stored == Stored::lq ? m : n;
    if (k < 1 || k > breadth || breadth > length || lda < m || lwork < breadth ||
        is_too_thin(length, k, breadth))
      return false;
    const Matrix<T> q{a, lda};
    BlockReflector<T>(crew, length, k, breadth)
        .form({stored, length, k, q.from(0, stored == Stored::ql ? n - k : 0), tau}, breadth, q);
    return succeed(info, work, 32 * breadth);
  }
};

}  // namespace

Plan::Run reflectors_run(const Routine& routine) {
  if (is_one_of(routine, {&op::ormqr, &op::ormql, &op::ormlq})) return stage_run<Apply>(routine.precision);
  if (is_one_of(routine, {&op::orgqr, &op::orgql, &op::orglq})) return stage_run<Form>(routine.precision);
  return nullptr;
}

}  // namespace shunt::native
