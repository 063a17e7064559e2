// The BLAS routines that have kernels.
#include "backends/native/calls.hpp"
#include "backends/native/lapack/solve.hpp"
#include "backends/native/scratch.hpp"
#include "backends/routine/scalars.hpp"

namespace shunt::native {
namespace {

template <class T>
Vector<T> vector(const Operand& operand, int64_t length) {
  return {static_cast<T*>(operand.data) + (operand.ld < 0 ? (1 - length) * operand.ld : 0), operand.ld};
}

// Level 1 is offered for contiguous vectors alone.
struct Level1 {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    with_level1_kernel(team.kernels, call.operation(), [&](auto kernel) {
      const auto apply = [&] { return kernel(call.n, call.alpha, call.x().data, call.y().data); };
      if constexpr (std::is_void_v<decltype(apply())>) {
        apply();
      } else {
        *static_cast<decltype(apply())*>(call.result) = apply();
      }
    });
    return true;
  }
};

struct Gemv {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    const auto [rows, columns] = stored(call.trans_a, call.m, call.n);
    team.kernels.gemv(rows, columns, scalar<T>(call.alpha), matrix<T>(call.a).as(call.trans_a),
                      vector<const T>(call.x(), columns), scalar<T>(call.beta), vector<T>(call.y(), rows));
    return true;
  }
};

struct Ger {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    team.kernels.ger(call.m, call.n, scalar<T>(call.alpha), vector<const T>(call.x(), call.m),
                     vector<const T>(call.y(), call.n), call.is(op::gerc), matrix<T>(call.a));
    return true;
  }
};

// Contiguous stand-ins for strided vectors, and room for a few more.
template <class T>
class Vectors {
 public:
  Vectors(int64_t length, int64_t most)
      : length_(length), most_(most), scratch_(most * stride() * static_cast<int64_t>(sizeof(T))) {}

  bool fit() const { return most_ * stride() <= scratch_.size<T>(); }

  T* fresh(int64_t count = 1) { return scratch_.data<T>() + std::exchange(used_, used_ + count) * stride(); }
  int64_t stride() const { return (length_ + 15) & -16; }  // whole cache lines

  T* contiguous(const Operand& operand) {
    if (operand.ld == 1) return static_cast<T*>(operand.data);
    T* copy = fresh();
    const Vector<T> strided = vector<T>(operand, length_);
    for (int64_t i = 0; i < length_; ++i) copy[i] = strided[i];
    return copy;
  }

  void put_back(const T* copy, const Operand& operand) const {
    const Vector<T> strided = vector<T>(operand, length_);
    for (int64_t i = 0; operand.ld != 1 && i < length_; ++i) strided[i] = copy[i];
  }

 private:
  int64_t length_, most_, used_ = 0;
  Scratch scratch_;
};

int strided_vectors(const Call& call) {
  return (call.x().ld != 1 ? 1 : 0) + (call.operation().args.has(Arg::y) && call.y().ld != 1 ? 1 : 0);
}

// Calls `work(columns, index)` for equal areas of the call's triangle, one for each thread.
template <class T, class Work>
void divide_triangle(const Team<T>& team, const Call& call, const Work& work) {
  if (team.threads == 1) return work(Range{0, call.n}, 0);
  run_tiles(team.threads, call.n * call.n * static_cast<int64_t>(sizeof(T)) / 64 / team.threads,
            [&](int index) { work(triangle_part(call.n, call.uplo, team.threads, index), index); });
}

// Each further thread sums into a vector of its own.
struct Symv {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    const int64_t n = call.n;
    Vectors<T> vectors(n, strided_vectors(call) + team.threads - 1);
    if (!vectors.fit()) return false;
    const T *x = vectors.contiguous(call.x()), alpha = scalar<T>(call.alpha);
    T *y = vectors.contiguous(call.y()), *partial = vectors.fresh(team.threads - 1);
    const auto sum = [&](int index) { return index == 0 ? y : partial + (index - 1) * vectors.stride(); };
    divide_triangle(team, call, [&](Range columns, int index) {
      team.kernels.apply_beta(n, index == 0 ? scalar<T>(call.beta) : T(0), sum(index));
      team.kernels.symv(triangle<T>(call), columns.begin, columns.end, alpha, x, sum(index));
    });
    for (int index = 1; index < team.threads; ++index)
      team.kernels.axpy(n, one_of(call.precision()), sum(index), y);
    vectors.put_back(y, call.y());
    return true;
  }
};

struct Syr {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    Vectors<T> vectors(call.n, strided_vectors(call));
    if (!vectors.fit()) return false;
    const bool rank_two = call.operation().args.has(Arg::y);
    const T *x = vectors.contiguous(call.x()), *y = rank_two ? vectors.contiguous(call.y()) : nullptr;
    const T alpha = rank_two ? scalar<T>(call.alpha) : scalar<RealOf<T>>(call.alpha);
    divide_triangle(team, call, [&](Range columns, int /*index*/) {
      team.kernels.syr(triangle<T>(call), columns.begin, columns.end, alpha, x, y);
    });
    return true;
  }
};

// trsv and trsm on several threads. A is in full storage, and on the left.
template <class T>
void solve_together(const Team<T>& team, const Call& call, int64_t order, int64_t right_sides, Matrix<T> b) {
  solve_from_left(team, (call.uplo == 'U') == (call.trans_a == 'N'), call.diag, order, right_sides,
                  matrix<T>(call.a).as(call.trans_a), b);
}

template <bool inverse>
struct TriangleOnVector {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    Vectors<T> vectors(call.n, strided_vectors(call));
    if (!vectors.fit()) return false;
    T* x = vectors.contiguous(call.x());
    if (inverse && team.threads > 1) {
      solve_together(team, call, call.n, 1, {x, call.n});
    } else {
      (inverse ? team.kernels.trsv : team.kernels.trmv)(triangle<T>(call), call.trans_a, call.diag == 'U', x);
    }
    vectors.put_back(x, call.x());
    return true;
  }
};

struct Gemm {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    team.gemm_of_any_density(product_of<T>(call));
    return true;
  }
};

// symm and hemm, as products with A's stored blocks and with full copies of small ones on its diagonal.
template <bool hermitian>
struct Symm {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    const int64_t order = op::side_order(call), longest = std::min<int64_t>(order, 96);
    Scratch scratch(longest * longest * static_cast<int64_t>(sizeof(T)));
    const Strided<T> stored = matrix<T>(call.a).plain(), b = matrix<T>(call.b).plain();
    const Strided<T> mirrored = hermitian ? stored.adjoint() : stored.transposed();
    const Strided<T> upper = call.uplo == 'U' ? stored : mirrored,
                     lower = call.uplo == 'U' ? mirrored : stored;
    const Matrix<T> c = matrix<T>(call.c);
    const T alpha = scalar<T>(call.alpha);
    const auto multiply = [&](Range rows, Range columns, Strided<T> block, T beta) {
      team.kernels.gemm(call.side == 'L'
                            ? Product<T>{rows.size(), call.n, columns.size(), alpha, block,
                                         b.from(columns.begin, 0), beta, c.from(rows.begin, 0)}
                            : Product<T>{call.m, columns.size(), rows.size(), alpha, b.from(0, rows.begin),
                                         block, beta, c.from(0, columns.begin)});
    };
    const auto by_square = [&](const auto& self, Range range) -> void {
      const int64_t size = range.size();
      if (size <= longest && size * size <= scratch.size<T>()) {
        const Matrix<T> full{scratch.data<T>(), size};
        const Strided<T> above = upper.from(range.begin, range.begin),
                         below = lower.from(range.begin, range.begin);
        for (int64_t j = 0; j < size; ++j) {
          for (int64_t i = 0; i < j; ++i) full(i, j) = above(i, j);
          for (int64_t i = j; i < size; ++i) full(i, j) = below(i, j);
          if (hermitian) full(j, j) = std::real(full(j, j));
        }
        return multiply(range, range, full.plain(), scalar<T>(call.beta));
      }
      const Range first{range.begin, range.begin + halve(size)}, second{first.end, range.end};
      self(self, first);
      self(self, second);
      multiply(first, second, upper.from(first.begin, second.begin), T(1));
      multiply(second, first, lower.from(second.begin, first.begin), T(1));
    };
    by_square(by_square, {0, order});
    return true;
  }
};

// syrk, herk, syr2k and her2k.
template <bool hermitian, bool rank_two>
struct RankUpdate {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    const auto mirrored = [](Strided<T> view) { return hermitian ? view.adjoint() : view.transposed(); };
    const Strided<T> a = matrix<T>(call.a).as(call.trans_a),
                     b = rank_two ? matrix<T>(call.b).as(call.trans_a) : a;
    const T alpha = hermitian && !rank_two ? scalar<RealOf<T>>(call.alpha) : scalar<T>(call.alpha);
    const T beta = hermitian ? scalar<RealOf<T>>(call.beta) : scalar<T>(call.beta);
    const Matrix<T> c = matrix<T>(call.c);
    team.gemm({call.n, call.n, call.k, alpha, a, mirrored(b), beta, c, call.uplo}, true);
    if (rank_two)
      team.gemm({call.n, call.n, call.k, conjugate(alpha, hermitian), b, mirrored(a), T(1), c, call.uplo});
    for (int64_t j = 0; hermitian && j < call.n; ++j) c(j, j) = std::real(c(j, j));
    return true;
  }
};

template <bool inverse>
struct TriangleOnMatrix {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    team.kernels.triangular({inverse, call.side == 'L', (call.uplo == 'U') == (call.trans_a == 'N'),
                             call.diag == 'U', call.m, call.n, scalar<T>(call.alpha),
                             matrix<T>(call.a).as(call.trans_a), matrix<T>(call.b)});
    return true;
  }
};

struct Trsm {
  template <class T>
  static bool run(const Team<T>& team, const Call& call) {
    if (team.threads == 1) return TriangleOnMatrix<true>::run(team, call);
    const Matrix<T> b = matrix<T>(call.b);
    for (int64_t j = 0; j < call.n; ++j) team.kernels.apply_beta(call.m, scalar<T>(call.alpha), &b(0, j));
    solve_together(team, call, call.m, call.n, b);
    return true;
  }
};

}  // namespace

Plan::Run blas_run(const Routine& routine) {
  const Precision p = routine.precision;
  if (is_one_of(routine,
                {&op::dot, &op::dotc, &op::nrm2, &op::asum, &op::axpy, &op::copy, &op::scal, &op::real_scal}))
    return run_of<Level1>(p);
  if (is_one_of(routine, {&op::gemv})) return run_of<Gemv>(p);
  if (is_one_of(routine, {&op::ger, &op::gerc})) return run_of<Ger>(p);
  if (is_one_of(routine, {&op::symv, &op::spmv})) return run_of<Symv>(p);
  if (is_one_of(routine, {&op::syr, &op::spr, &op::syr2, &op::spr2})) return run_of<Syr>(p);
  if (is_one_of(routine, {&op::trmv, &op::tpmv})) return run_of<TriangleOnVector<false>>(p);
  if (is_one_of(routine, {&op::trsv, &op::tpsv})) return run_of<TriangleOnVector<true>>(p);
  if (is_one_of(routine, {&op::gemm})) return run_of<Gemm>(p);
  if (is_one_of(routine, {&op::symm})) return run_of<Symm<false>>(p);
  if (is_one_of(routine, {&op::hemm})) return run_of<Symm<true>>(p);
  if (is_one_of(routine, {&op::syrk})) return run_of<RankUpdate<false, false>>(p);
  if (is_one_of(routine, {&op::herk})) return run_of<RankUpdate<true, false>>(p);
  if (is_one_of(routine, {&op::syr2k})) return run_of<RankUpdate<false, true>>(p);
  if (is_one_of(routine, {&op::her2k})) return run_of<RankUpdate<true, true>>(p);
  if (is_one_of(routine, {&op::trmm})) return run_of<TriangleOnMatrix<false>>(p);
  if (is_one_of(routine, {&op::trsm})) return run_of<Trsm>(p);
  return nullptr;
}

}  // namespace shunt::native
