#include "backends/routine/plain_loops.hpp"

#include <cmath>
#include <cstring>

#include "backends/routine/scalars.hpp"

namespace shunt {
namespace {

using std::conj;
double conj(double value) { return value; }

template <class T>
class Loops {
  using Number = std::conditional_t<std::is_floating_point_v<T>, double, std::complex<double>>;

 public:
  explicit Loops(const Call& call) : call_(call), alpha_(load(call.alpha)) {}

  void product() const {
    const Number beta = load(call_.beta);
    const bool is_update = call_.uplo != 0 && call_.side == 0;
    const int64_t terms = call_.side != 0 ? op::side_order(call_) : call_.k;
    for (int64_t j = 0; j < call_.n; ++j) {
      const int64_t end = !is_update ? call_.m : call_.uplo == 'U' ? j + 1 : call_.n;
      for (int64_t i = is_update && call_.uplo == 'L' ? j : 0; i < end; ++i) {
        const auto entry = [&](Number value) {
          return i == j && op::is_hermitian_update(call_) ? std::real(value) : value;
        };
        Number sum = beta == 0.0 ? 0 : beta * entry(at(call_.c, i, j));
        for (int64_t l = 0; l < terms; ++l) sum += is_update ? update_term(i, j, l) : term(i, j, l);
        store(call_.c, i, j, entry(sum));
      }
    }
  }

  // On the right, this is the transposed problem on the left.
  void triangular() const {
    const bool left = call_.side == 'L';
    const bool solves = call_.is(op::trsm);
    const bool lower = ((call_.uplo == 'L') == (call_.trans_a == 'N')) == left;
    const int64_t order = op::side_order(call_);
    const auto a = [&](int64_t i, int64_t l) {
      return at(call_.a, left ? i : l, left ? l : i, call_.trans_a);
    };
    for (int64_t j = 0; j < (left ? call_.n : call_.m); ++j) {
      const auto b = [&](int64_t i) { return at(call_.b, left ? i : j, left ? j : i); };
      for (int64_t count = 0; count < order; ++count) {
        const int64_t i = lower == solves ? count : order - 1 - count;
        Number others = 0;
        for (int64_t l = lower ? 0 : i + 1; l < (lower ? i : order); ++l) others += a(i, l) * b(l);
        const Number diagonal = call_.diag == 'U' ? 1 : a(i, i);
        const Number value =
            solves ? (alpha_ * b(i) - others) / diagonal : alpha_ * (diagonal * b(i) + others);
        store(call_.b, left ? i : j, left ? j : i, value);
      }
    }
  }

 private:
  Number term(int64_t i, int64_t j, int64_t l) const {
    if (call_.side == 'L') return alpha_ * mirrored(i, l) * at(call_.b, l, j);
    if (call_.side == 'R') return alpha_ * at(call_.b, i, l) * mirrored(l, j);
    return alpha_ * at(call_.a, i, l, call_.trans_a) * at(call_.b, l, j, call_.trans_b);
  }

  Number update_term(int64_t i, int64_t j, int64_t l) const {
    const auto adjoint = [&](Number value) { return op::is_hermitian_update(call_) ? conj(value) : value; };
    const auto outer = [&](const Operand& left, const Operand& right) {
      return at(left, i, l, call_.trans_a) * adjoint(at(right, j, l, call_.trans_a));
    };
    if (!call_.operation().args.has(Arg::b)) return alpha_ * outer(call_.a, call_.a);
    return alpha_ * outer(call_.a, call_.b) + adjoint(alpha_) * outer(call_.b, call_.a);
  }

  Number mirrored(int64_t i, int64_t j) const {
    const bool hermitian = call_.is(op::hemm);
    if (i == j && hermitian) return std::real(at(call_.a, i, i));
    return at(call_.a, i, j, (i < j) == (call_.uplo == 'U') ? 'N' : hermitian ? 'C' : 'T');
  }

  Number at(const Operand& matrix, int64_t i, int64_t j, char trans = 'N') const {
    if (trans != 'N') std::swap(i, j);
    const Number value = load(static_cast<const T*>(matrix.data) + i + j * matrix.ld);
    return trans == 'C' ? conj(value) : value;
  }

  // The program's arrays may be aligned to 4 bytes only.
  static Number load(const void* address) {
    T value;
    std::memcpy(static_cast<void*>(&value), address, sizeof value);
    return value;
  }

  static void store(const Operand& matrix, int64_t i, int64_t j, Number value) {
    const auto element = static_cast<T>(value);
    std::memcpy(static_cast<void*>(static_cast<T*>(matrix.data) + i + j * matrix.ld), &element,
                sizeof element);
  }

  const Call& call_;
  Number alpha_;
};

// A vector is a matrix of one row, whose leading dimension is its increment.
Operand as_row(const Operand& vector, int64_t length, Precision precision) {
  const int64_t skipped = vector.ld < 0 ? (1 - length) * vector.ld : 0;
  return {static_cast<char*>(vector.data) + skipped * element_bytes(precision), vector.ld};
}

// Each routine of level 2 is one of level 3 on such rows.
Call as_level3(const Call& given) {
  const Precision precision = given.precision();
  const Extents extents = given.operation().extents(given);
  const Operand x = as_row(given.x(), extents.b.rows, precision),
                y = as_row(given.y(), extents.c.rows, precision);
  const char flipped = given.trans_a == 'N' ? 'T' : 'N';
  Call call = given;
  const auto become = [&](const Operation& operation, Operand a, Operand b, Operand c) {
    call.routine = find_routine(operation, precision);
    call.a = a, call.b = b, call.c = c;
  };
  if (given.is(op::gemv)) {
    call.trans_a = 'N', call.trans_b = flipped;
    call.m = 1, call.n = extents.c.rows, call.k = extents.b.rows;
    become(op::gemm, x, given.a, y);
  } else if (given.is(op::symv)) {
    call.side = 'R', call.m = 1;
    become(op::symm, given.a, x, y);
  } else if (given.diag != 0) {
    call.side = 'R', call.trans_a = flipped, call.m = 1, call.alpha = one_of(precision);
    become(given.is(op::trsv) ? op::trsm : op::trmm, given.a, x, {});
  } else {
    call.trans_a = 'T', call.trans_b = 'N', call.k = 1, call.beta = one_of(precision);
    become(given.is(op::ger) ? op::gemm : given.is(op::syr) ? op::syrk : op::syr2k, x, y, given.a);
  }
  return call;
}

// No kernel takes strided vectors, so these have to be as quick as the loops that they stand for.
template <class T>
void run_level1(const Call& call) {
  const int64_t n = call.n, x_step = call.x().ld, y_step = call.y().ld;
  auto* x = static_cast<Loose<T>*>(as_row(call.x(), n, call.precision()).data);
  auto* y = static_cast<Loose<T>*>(as_row(call.y(), n, call.precision()).data);
  const T alpha = call.alpha != nullptr ? *static_cast<const Loose<T>*>(call.alpha) : 1;
  T sum = 0;
  if (call.is(op::axpy)) {
    for (int64_t i = 0; i < n; ++i) y[i * y_step] += alpha * x[i * x_step];
  } else if (call.is(op::scal)) {
    for (int64_t i = 0; i < n; ++i) x[i * x_step] *= alpha;
  } else if (call.is(op::dot)) {
#pragma omp simd reduction(+ : sum)
    for (int64_t i = 0; i < n; ++i) sum += x[i * x_step] * y[i * y_step];
  } else if (call.is(op::asum)) {
    for (int64_t i = 0; i < n; ++i) sum += std::abs(x[i * x_step]);
  } else {
    long double squares = 0;  // has room for the square of any double
    for (int64_t i = 0; i < n; ++i) squares += static_cast<long double>(x[i * x_step]) * x[i * x_step];
    sum = static_cast<T>(std::sqrt(squares));
  }
  if (call.operation().returns != Returns::nothing) std::memcpy(call.result, &sum, sizeof sum);
}

}  // namespace

void run_by_plain_loops(const Call& call) noexcept {
  const Level level = call.operation().level;
  if (level == Level::blas1)
    return is_single(call.precision()) ? run_level1<float>(call) : run_level1<double>(call);
  const Call general = level == Level::blas2 ? as_level3(call) : call;
  with_element_type(call.precision(), [&]<class T>(T) {
    const Loops<T> loops(general);
    general.diag != 0 ? loops.triangular() : loops.product();
  });
}

}  // namespace shunt
