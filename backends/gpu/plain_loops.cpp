#include "backends/gpu/plain_loops.hpp"

#include <cstring>

#include "backends/split/slice.hpp"

namespace shunt::gpu {
namespace {

// One instance serves every precision.
using Number = std::complex<double>;

class Loops {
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
          return i == j && op::is_hermitian_update(call_) ? value.real() : value;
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
    if (i == j && hermitian) return at(call_.a, i, i).real();
    return at(call_.a, i, j, (i < j) == (call_.uplo == 'U') ? 'N' : hermitian ? 'C' : 'T');
  }

  Number at(const Operand& matrix, int64_t i, int64_t j, char trans = 'N') const {
    if (trans != 'N') std::swap(i, j);
    const Number value = load(element_at(matrix, i, j, call_.precision()));
    return trans == 'C' ? conj(value) : value;
  }

  // The program's arrays may be aligned to 4 bytes only.
  Number load(const void* address) const {
    return with_element_type(call_.precision(), [&](auto value) {
      std::memcpy(&value, address, sizeof value);
      return Number(value);
    });
  }

  void store(const Operand& matrix, int64_t i, int64_t j, Number value) const {
    const std::complex<float> narrow(value);
    const Precision precision = call_.precision();
    // The real part comes first, and is all of a real element.
    std::memcpy(element_at(matrix, i, j, precision),
                is_single(precision) ? static_cast<const void*>(&narrow) : &value, element_bytes(precision));
  }

  const Call& call_;
  Number alpha_;
};

}  // namespace

void run_by_plain_loops(const Call& call) noexcept {
  const Loops loops(call);
  call.diag != 0 ? loops.triangular() : loops.product();
}

}  // namespace shunt::gpu
