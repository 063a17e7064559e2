#include "backends/rewrite/rewrite.hpp"

#include <array>
#include <cmath>
#include <limits>

#include "backends/machine/cpu.hpp"
#include "backends/routine/scalars.hpp"

namespace shunt {
namespace {

template <const Operation& operation>
const Routine* routine_of(Precision precision) {
  static constexpr std::array in_each{
      find_routine(operation, Precision::s), find_routine(operation, Precision::d),
      find_routine(operation, Precision::c), find_routine(operation, Precision::z)};
  return in_each[static_cast<size_t>(precision)];
}

bool run_inner(const Plan& plan, const Call& call, Memo& memo) {
  return plan.inner->run(*plan.inner, call, memo);
}

bool conjugates(const Call& call, char trans) { return trans == 'C' && is_complex(call.precision()); }

// The libraries guard nrm2 against overflow element by element, at a tenth of the speed of a dot product.
// Single precision stays with them, since they sum it in a wider type.
struct NormAsDot {
  static constexpr const char* name = "as-dot";
  static constexpr double extra_ns = 20;

  static bool applies(const Call& call) {
    return call.is(op::nrm2) &&
           (call.precision() == Precision::d || (call.precision() == Precision::z && call.x().ld == 1));
  }

  static Call rewritten(const Call& call) {
    return {.routine = routine_of<op::dot>(Precision::d),
            .n = call.n * (is_complex(call.precision()) ? 2 : 1),
            .b = call.x(),
            .c = call.x()};
  }

  // Squares that underflow add up to less than one rounding error of a sum above `least`. An overflow may be
  // rounded down to the largest number. Anything else is left to the host.
  static bool run(const Plan& plan, const Call& call, Memo& memo) noexcept {
    constexpr double least = 1e-280, most = std::numeric_limits<double>::max() / 2;
    double sum = 0;
    Call dot = rewritten(call);
    dot.result = &sum;
    const FloatState saved = FloatState::current();
    if (saved.quiet() != saved.with_no_flags()) saved.quiet().install();
    const bool done = dot.n <= std::numeric_limits<int32_t>::max() && run_inner(plan, dot, memo) &&
                      std::isgreater(sum, least) && std::isless(sum, most);
    if (FloatState::current() != saved) saved.install();
    if (done) *static_cast<double*>(call.result) = std::sqrt(sum);
    return done;
  }
};

// The whole square is twice the work, but gemm is more than twice as fast where the square is small.
struct UpdateAsProduct {
  static constexpr const char* name = "as-gemm";
  static constexpr double extra_ns = 40;
  static constexpr int64_t largest_order = 48;  // 18 KB of the caller's stack

  static bool applies(const Call& call) {
    return call.is(op::syrk) && !is_complex(call.precision()) && call.n > 0 && call.n <= largest_order &&
           call.k > 0;
  }

  static Call rewritten(const Call& call) {
    const bool plain = call.trans_a == 'N';
    return {.routine = routine_of<op::gemm>(call.precision()),
            .trans_a = plain ? 'N' : 'T',
            .trans_b = plain ? 'T' : 'N',
            .m = call.n,
            .n = call.n,
            .k = call.k,
            .alpha = one_of(call.precision()),
            .beta = zero_of(call.precision()),
            .a = call.a,
            .b = call.a,
            .c = {nullptr, call.n}};
  }

  template <class T>
  static bool run_in(const Plan& plan, const Call& call, Memo& memo) {
    alignas(64) T square[largest_order * largest_order];
    Call product = rewritten(call);
    product.c.data = square;
    if (call.n > largest_order || !run_inner(plan, product, memo)) return false;
    const T alpha = *static_cast<const Loose<T>*>(call.alpha),
            beta = *static_cast<const Loose<T>*>(call.beta);
    const bool overwrites = is_zero(call.beta, call.precision());
    for (int64_t j = 0; j < call.n; ++j) {
      auto* column = static_cast<Loose<T>*>(call.c.data) + j * call.c.ld;
      const T* sums = square + j * call.n;
      const int64_t begin = call.uplo == 'U' ? 0 : j, end = call.uplo == 'U' ? j + 1 : call.n;
      if (overwrites) {
        for (int64_t i = begin; i < end; ++i) column[i] = alpha * sums[i];
      } else {
        for (int64_t i = begin; i < end; ++i) column[i] = alpha * sums[i] + beta * column[i];
      }
    }
    return true;
  }

  static bool run(const Plan& plan, const Call& call, Memo& memo) noexcept {
    return is_single(call.precision()) ? run_in<float>(plan, call, memo) : run_in<double>(plan, call, memo);
  }
};

// Level 3 would pack a matrix that it then reads once.
struct ProductAsLevel2 {
  static constexpr const char* name = "as-gemv";
  static constexpr double extra_ns = 5;

  static bool has_one_column(const Call& call) { return call.n == 1 && !conjugates(call, call.trans_b); }

  // gemv leaves y unscaled when k is 0.
  static bool applies(const Call& call) {
    return call.is(op::gemm) && call.k > 0 &&
           (has_one_column(call) ||
            (call.m == 1 && !conjugates(call, call.trans_a) && !conjugates(call, call.trans_b)));
  }

  static Call rewritten(const Call& call) {
    Call gemv{.routine = routine_of<op::gemv>(call.precision()), .alpha = call.alpha, .beta = call.beta};
    const Extents stored = op::gemm.extents(call);
    if (has_one_column(call)) {
      gemv.trans_a = call.trans_a;
      gemv.m = stored.a.rows;
      gemv.n = stored.a.columns;
      gemv.a = call.a;
      gemv.x() = {call.b.data, call.trans_b == 'N' ? 1 : call.b.ld};
      gemv.y() = {call.c.data, 1};
    } else {
      gemv.trans_a = call.trans_b == 'N' ? 'T' : 'N';
      gemv.m = stored.b.rows;
      gemv.n = stored.b.columns;
      gemv.a = call.b;
      gemv.x() = {call.a.data, call.trans_a == 'N' ? call.a.ld : 1};
      gemv.y() = call.c;
    }
    return gemv;
  }

  static bool run(const Plan& plan, const Call& call, Memo& memo) noexcept {
    return run_inner(plan, rewritten(call), memo);
  }
};

struct SolveAsLevel2 {
  static constexpr const char* name = "as-trsv";
  static constexpr double extra_ns = 5;

  static bool applies(const Call& call) { return call.is(op::trsm) && call.side == 'L' && call.n == 1; }

  static Call rewritten(const Call& call) {
    return {.routine = routine_of<op::trsv>(call.precision()),
            .uplo = call.uplo,
            .trans_a = call.trans_a,
            .diag = call.diag,
            .n = call.m,
            .a = call.a,
            .b = {call.b.data, 1}};
  }

  static bool run(const Plan& plan, const Call& call, Memo& memo) noexcept {
    return is_one(call.alpha, call.precision()) && run_inner(plan, rewritten(call), memo);
  }
};

template <class Rewrite>
void offer(Backend& backend, const Call& call, int threads, std::vector<Offer>& offers) {
  if (!Rewrite::applies(call)) return;
  const size_t first = offers.size();
  backend.offer(Rewrite::rewritten(call), threads, offers);
  for (size_t i = first; i < offers.size(); ++i) {
    Plan& plan = offers[i].plan;
    plan = {plan.backend, Rewrite::name, plan.threads, Rewrite::run, plan.setup_ns, intern(plan)};
    offers[i].demand.fixed_ns += Rewrite::extra_ns;
  }
}

}  // namespace

void offer_rewrites(Backend& backend, const Call& call, int threads, std::vector<Offer>& offers) {
  offer<NormAsDot>(backend, call, threads, offers);
  offer<UpdateAsProduct>(backend, call, threads, offers);
  offer<ProductAsLevel2>(backend, call, threads, offers);
  offer<SolveAsLevel2>(backend, call, threads, offers);
}

}  // namespace shunt
