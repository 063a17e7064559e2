// hseqr.
#include "backends/native/stages/multishift.hpp"
#include "backends/native/stages/scaled_copy.hpp"

namespace shunt::native {
namespace {

struct Hseqr {
  template <class T>
  static bool run(const Crew& crew, const Call& call) {
    const auto [job, of_vectors, n, low, high, any_h, ldh, w] =
        arguments_of<char, char, Int, Int, Int, T*, Int, T*>(call);
    // The real routines have a second array for the eigenvalues.
    constexpr size_t next = parts<T> == 1 ? 9 : 8;
    const auto [imaginary, any_z, ldz, work, lwork, info] =
        arguments_of<T*, T*, Int, T*, Int, int32_t*>(call, next - 1);
    const bool vectors = of_vectors == 'V' || of_vectors == 'I';
    if ((job != 'E' && job != 'S') || (!vectors && of_vectors != 'N') || low < 1 || high <= low || high > n ||
        ldh < n || ldz < (vectors ? n : 1) || lwork < n)
      return false;
    const Range active{low - 1, high};
    const Matrix<T> given_h{any_h, ldh}, given_z{any_z, ldz};
    const ScaledCopy<T> h(crew, n, active, given_h, 1);
    if (!h.is_usable()) return false;
    const OwnMatrix<T> z(active.size(), vectors ? n + 1 : 0);
    if (vectors) {
      clear(z.ld * (n + 1), z.data);
      if (of_vectors == 'V') copy_matrix<T>(active.size(), n, given_z.from(active.begin, 0), z);
      if (of_vectors == 'I') set_identity(active.size(), z.from(0, active.begin));
    }
    if (!find_schur_form<T>(crew, {n, active, job == 'S', h, vectors ? Matrix<T>(z) : Matrix<T>{}}))
      return false;

    job == 'S' ? h.hand_back() : h.unscale();
    for (int64_t j = 0; job == 'S' && j + 2 < n; ++j) clear(n - j - 2, &given_h(j + 2, j));
    if (of_vectors == 'I') set_identity(n, given_z);
    if (vectors)
      copy_matrix<T>(active.size(), active.size(), z.from(0, active.begin),
                     given_z.from(active.begin, active.begin));
    for (int64_t j = 0; j < n; ++j) w[j] = h(j, j);
    if constexpr (parts<T> == 1) {
      clear(n, imaginary);
      for (int64_t j = active.begin; j + 1 < active.end; ++j) {
        if (h(j + 1, j) != 0) imaginary[j + 1] = -(imaginary[j] = imaginary_part(h(j, j + 1), h(j + 1, j)));
      }
    }
    return succeed(info, work, 11 * n);
  }
};

}  // namespace

Plan::Run schur_run(const Routine& routine) {
  return is_one_of(routine, {&op::hseqr}) ? stage_run<Hseqr>(routine.precision) : nullptr;
}

}  // namespace shunt::native
