// The routines that find the spectrum of a tridiagonal or bidiagonal matrix.
#include "backends/native/stages/bisection.hpp"
#include "backends/native/stages/divide_and_conquer.hpp"
#include "backends/native/stages/inverse_iteration.hpp"
#include "backends/native/stages/rotation.hpp"
#include "backends/native/stages/sorting.hpp"
#include "backends/native/stages/stage.hpp"

namespace shunt::native {
namespace {

// stemr is chosen for its small workspace, and its stand-in needs the square of the order.
constexpr int64_t largest_stemr_order = 2048;
// Below this, sterf's own iteration is as fast.
constexpr int64_t least_sterf_order = 32;

template <class R>
bool are_below(R limit, int64_t n, const R* diagonal, const R* off_diagonal) {
  const auto is_below = [limit](R x) { return std::abs(x) < limit; };
  return std::all_of(diagonal, diagonal + n, is_below) &&
         std::all_of(off_diagonal, off_diagonal + n - 1, is_below);
}

template <class R>
bool are_moderate(int64_t n, const R* diagonal, const R* off_diagonal) {
  return are_below(std::numeric_limits<R>::max() / 16, n, diagonal, off_diagonal);
}

// The matrix in double precision, for a QR iteration.
template <class R>
class WideBand {
 public:
  WideBand(int64_t n, R* diagonal, R* off_diagonal)
      : n_(n), own_diagonal_(diagonal), own_off_diagonal_(off_diagonal), numbers_(2 * n), order_(n) {
    std::copy_n(diagonal, n, this->diagonal());
    std::copy_n(off_diagonal, n - 1, this->off_diagonal());
  }

  double* diagonal() const { return numbers_.data(); }
  double* off_diagonal() const { return numbers_.data() + n_; }

  // Sorts it if it has converged, and hands it back.
  template <class Exchange>
  void finish(bool converged, bool descending, const Exchange& exchange) const {
    if (converged) {
      sort_values(n_, diagonal(), descending, order_.data());
      for_each_exchange(n_, order_.data(),
                        [&](int64_t i, int64_t j) { std::swap(numbers_[i], numbers_[j]), exchange(i, j); });
    }
    hand_back();
  }

  void hand_back() const {
    std::copy_n(diagonal(), n_, own_diagonal_);
    std::copy_n(off_diagonal(), n_ - 1, own_off_diagonal_);
  }

 private:
  int64_t n_;
  R *own_diagonal_, *own_off_diagonal_;
  Buffer<double> numbers_;
  Buffer<int32_t> order_;
};

template <class T>
void exchange_columns(int64_t rows, Matrix<T> a, int64_t i, int64_t j) {
  std::swap_ranges(&a(0, i), &a(rows, i), &a(0, j));
}

struct Steqr {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [job, n, d, e, z, ldz, work, info] =
        arguments_of<char, Int, R*, R*, T*, Int, R*, int32_t*>(call);
    if ((job != 'V' && job != 'I') || ldz < n || !are_moderate(n, d, e)) return false;
    const Matrix<T> vectors{z, ldz};
    const WideBand<R> band(n, d, e);
    const ChainApplier<T> applier(crew, n);
    ChainLog log(n, [&](auto chains) { applier.to_columns(chains, n, vectors); });
    if (job == 'I') set_identity(n, vectors);
    *info = static_cast<int32_t>(
        iterate_tridiagonal(n, band.diagonal(), band.off_diagonal(), Accuracy::of<R>(), log));
    band.finish(*info == 0, false, [&](int64_t i, int64_t j) { exchange_columns(n, vectors, i, j); });
    return true;
  }
};

struct Bdsqr {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, n, vt_columns, u_rows, c_columns, d, e, any_vt, ldvt, any_u, ldu, any_c, ldc, work,
                info] =
        arguments_of<char, Int, Int, Int, Int, R*, R*, T*, Int, T*, Int, T*, Int, R*, int32_t*>(call);
    if ((uplo != 'U' && uplo != 'L') || std::min({vt_columns, u_rows, c_columns}) < 0 ||
        vt_columns + u_rows + c_columns == 0 || ldvt < (vt_columns > 0 ? n : 1) ||
        ldu < std::max<Int>(u_rows, 1) || ldc < (c_columns > 0 ? n : 1) || !are_moderate(n, d, e))
      return false;
    const Matrix<T> vt{any_vt, ldvt}, u{any_u, ldu}, c{any_c, ldc};
    const WideBand<R> band(n, d, e);
    const ChainApplier<T> applier(crew, n);
    ChainLog left(n, [&](auto chains) {
      applier.to_columns(chains, u_rows, u), applier.to_rows(chains, c_columns, c);
    });
    ChainLog right(n, [&](auto chains) { applier.to_rows(chains, vt_columns, vt); });
    double* values = band.diagonal();
    if (uplo == 'L') turn_bidiagonal(n, 0, values, band.off_diagonal(), left);
    *info = static_cast<int32_t>(
        iterate_bidiagonal(n, values, band.off_diagonal(), Accuracy::of<R>(), left, right));
    for (int64_t i = 0; *info == 0 && i < n; ++i) {
      for (int64_t j = 0; values[i] < 0 && j < vt_columns; ++j) vt(i, j) = -vt(i, j);
      values[i] = std::abs(values[i]);
    }
    band.finish(*info == 0, true, [&](int64_t i, int64_t k) {
      exchange_columns(u_rows, u, i, k);
      for (int64_t j = 0; j < vt_columns; ++j) std::swap(vt(i, j), vt(k, j));
      for (int64_t j = 0; j < c_columns; ++j) std::swap(c(i, j), c(k, j));
    });
    return true;
  }
};

struct Sterf {
  // Its iteration often finds the small eigenvalues of such a matrix to more digits than it promises.
  template <class R>
  static bool is_graded(int64_t n, const R* d, const R* e) {
    R least = std::numeric_limits<R>::max(), largest = 0;
    for (int64_t i = 0; i < n; ++i) {
      const R size = std::abs(d[i]) + (i > 0 ? std::abs(e[i - 1]) : 0) + (i + 1 < n ? std::abs(e[i]) : 0);
      least = std::min(least, size), largest = std::max(largest, size);
    }
    return least < largest / 1024;
  }

  template <class R>
  static bool run(const Crew& crew, const Call& call) {
    const auto [n, d, e, info] = arguments_of<Int, R*, R*, int32_t*>(call);
    if (n < least_sterf_order || !are_moderate(n, d, e) || is_graded(n, d, e)) return false;
    *info = DivideAndConquer<R>(crew, Wanted::eigenvalues, n).run(d, e) ? 0 : 1;
    return true;
  }
};

struct Stedc {
  template <class R>
  static bool run(const Crew& crew, const Call& call) {
    const auto [job, n, d, e, z, ldz, work, lwork, iwork, liwork, info] =
        arguments_of<char, Int, R*, R*, R*, Int, R*, Int, int32_t*, Int, int32_t*>(call);
    const int64_t least_work = n <= 25 ? 2 * (n - 1) : 1 + 4 * n + n * n,
                  least_iwork = n <= 25 ? 1 : 3 + 5 * n;
    if (job != 'I' || ldz < n || lwork < least_work || liwork < least_iwork || !are_moderate(n, d, e))
      return false;
    *info = DivideAndConquer<R>(crew, Wanted::eigenvectors, n).run(d, e, {z, ldz}) ? 0 : 1;
    *work = static_cast<R>(least_work), *iwork = static_cast<int32_t>(least_iwork);
    return true;
  }
};

// All the eigenpairs, by divide and conquer, unless stemr would promise them to high relative accuracy.
struct Stemr {
  template <class R>
  static bool is_scaled_dominant(int64_t n, const R* d, const R* e) {
    R before = 0;
    for (int64_t i = 0; i + 1 < n; ++i) {
      const R after = std::abs(e[i]) / (std::sqrt(std::abs(d[i])) * std::sqrt(std::abs(d[i + 1])));
      if (!(std::exchange(before, after) + after < 1)) return false;
    }
    return true;
  }

  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [job, range, n, d, e, low, high, first, last, found, w, z, ldz, room, support, relative, work,
                lwork, iwork, liwork, info] =
        arguments_of<char, char, Int, R*, R*, R*, R*, void*, void*, int32_t*, R*, T*, Int, Int, int32_t*,
                     int32_t*, R*, Int, int32_t*, Int, int32_t*>(call);
    if (job != 'V' || range != 'A' || n > largest_stemr_order || ldz < n || room < n || lwork < 18 * n ||
        liwork < 10 * n || !are_moderate(n, d, e) || (*relative != 0 && is_scaled_dominant(n, d, e)))
      return false;
    DivideAndConquer<R> solver(crew, Wanted::eigenvectors, n);
    // Each real vector starts in the second half of its complex column.
    const Matrix<R> vectors{reinterpret_cast<R*>(z) + (parts<T> - 1) * n, parts<T> * ldz};
    std::copy_n(d, n, w);
    *info = solver.run(w, e, vectors) ? 0 : 22;
    for (int64_t j = 0; j < n; ++j) {
      Range rows{0, n};
      while (rows.size() > 1 && vectors(rows.begin, j) == 0) ++rows.begin;
      while (rows.size() > 1 && vectors(rows.end - 1, j) == 0) --rows.end;
      support[2 * j] = static_cast<int32_t>(rows.begin + 1);
      support[2 * j + 1] = static_cast<int32_t>(rows.end);
      // stemr builds a vector outwards from a positive element, which is nearly always its largest.
      const R sign = std::copysign(R(1), *std::ranges::max_element(&vectors(0, j), &vectors(n, j), {},
                                                                   [](R x) { return std::abs(x); }));
      for (int64_t i = 0; i < n; ++i) z[i + j * ldz] = sign * vectors(i, j);
    }
    if (*relative != 0) *relative = 0;
    *found = static_cast<int32_t>(n), *work = static_cast<R>(18 * n), *iwork = static_cast<int32_t>(10 * n);
    return true;
  }
};

struct Stebz {
  template <class R>
  static bool run(const Crew& crew, const Call& call) {
    const auto [range, order, n, low, high, first, last, tolerance, d, e, found, blocks, w, block_of,
                block_ends, work, iwork, info] =
        arguments_of<char, char, Int, R*, R*, int32_t*, int32_t*, R*, R*, R*, int32_t*, int32_t*, R*,
                     int32_t*, int32_t*, R*, int32_t*, int32_t*>(call);
    const bool valid_range = range == 'A' || (range == 'V' && *low < *high) ||
                             (range == 'I' && *first >= 1 && *first <= *last && *last <= n);
    // Eigenvalues are counted in R.
    if (!valid_range || n >> std::numeric_limits<R>::digits != 0 || (order != 'B' && order != 'E') ||
        !std::isfinite(*tolerance) || !are_below(std::sqrt(std::numeric_limits<R>::max()) / 2, n, d, e))
      return false;
    const Bisection<R> bisection(crew, n, d, e);
    if (bisection.splits()) return false;
    auto interval = bisection.gershgorin();
    Range indices = range == 'I' ? Range{*first - 1, *last} : Range{0, n};
    if (range == 'V') {
      interval = {std::clamp(*low, interval.low, interval.high),
                  std::clamp(*high, interval.low, interval.high)};
      indices = bisection.indices_in(interval);
      if (indices.size() < 0) return false;
    }
    bisection.find(indices, interval, *tolerance, w);
    std::fill_n(block_of, indices.size(), 1);
    *found = static_cast<int32_t>(indices.size()), *blocks = 1, *block_ends = static_cast<int32_t>(n),
    *info = 0;
    return true;
  }
};

struct Stein {
  template <class T, class R = RealOf<T>>
  static bool run(const Crew& crew, const Call& call) {
    const auto [n, d, e, count, w, block_of, block_ends, z, ldz, work, iwork, failures, info] =
        arguments_of<Int, R*, R*, Int, R*, int32_t*, int32_t*, T*, Int, R*, void*, int32_t*, int32_t*>(call);
    if (count < 1 || count > n || ldz < n || *block_of != 1 || *block_ends != n || !are_moderate(n, d, e) ||
        !std::is_sorted(w, w + count))
      return false;
    InverseIteration<R> iteration(crew, n, d, e, count, w);
    if (!iteration.run()) return false;
    iteration.write(Matrix<T>{z, ldz});
    std::fill_n(failures, count, 0);
    *info = 0;
    return true;
  }
};

struct Bdsdc {
  // Undoes `turn_bidiagonal` on the left vectors. Several columns go together, to hide each other's latency.
  template <class R>
  static void turn_back(const Chain& turns, int64_t n, Matrix<R> u) {
    constexpr int64_t together = 8;
    for (int64_t first = 0; first < n; first += together) {
      for (int64_t i = n - 2; i >= 0; --i) {
        for (int64_t j = first; j < std::min(first + together, n); ++j)
          rotate(turns.numbers[2 * i], -turns.numbers[2 * i + 1], u(i, j), u(i + 1, j));
      }
    }
  }

  template <class R>
  static bool run(const Crew& crew, const Call& call) {
    const auto [uplo, job, n, d, e, any_u, ldu, any_vt, ldvt, q, iq, work, iwork, info] =
        arguments_of<char, char, Int, R*, R*, R*, Int, R*, Int, R*, void*, R*, void*, int32_t*>(call);
    if ((uplo != 'U' && uplo != 'L') || job != 'I' || ldu < n || ldvt < n || !are_moderate(n, d, e))
      return false;
    const Matrix<R> u{any_u, ldu}, vt{any_vt, ldvt};
    DivideAndConquer<R> solver(crew, Wanted::singular_vectors, n);
    const auto solve = [&, d = d, e = e, info = info] {
      *info = solver.run(d, e, vt, u) ? 0 : 1;
      solver.transpose(vt);
    };
    if (uplo == 'U') return solve(), true;
    // Solving the transpose would be quicker, but would not give LAPACK's signs.
    const WideBand<R> band(n, d, e);
    ChainLog turns(n, [&, n = n](auto chains) { turn_back(chains.front(), n, u); });
    turn_bidiagonal(n, 0, band.diagonal(), band.off_diagonal(), turns);
    band.hand_back();
    solve();
    turns.flush();
    return true;
  }
};

}  // namespace

Plan::Run spectrum_run(const Routine& routine) {
  const Precision p = routine.precision;
  if (is_one_of(routine, {&op::steqr})) return stage_run<Steqr>(p);
  if (is_one_of(routine, {&op::bdsqr})) return stage_run<Bdsqr>(p);
  if (is_one_of(routine, {&op::stemr})) return stage_run<Stemr>(p);
  if (is_one_of(routine, {&op::stein})) return stage_run<Stein>(p);
  if (is_one_of(routine, {&op::sterf})) return stage_run<Sterf, true>(p);
  if (is_one_of(routine, {&op::stedc})) return stage_run<Stedc, true>(p);
  if (is_one_of(routine, {&op::stebz})) return stage_run<Stebz, true>(p);
  if (is_one_of(routine, {&op::bdsdc})) return stage_run<Bdsdc, true>(p);
  return nullptr;
}

}  // namespace shunt::native
