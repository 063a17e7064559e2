#include "backends/gpu/balance.hpp"

#include <algorithm>
#include <cmath>

namespace shunt::gpu {
namespace {

// The longer side is cut at one of this many places, and not finer than the kernels' width.
constexpr int64_t most_cuts = 512;
constexpr int64_t least_grain = 16;

// One core, as in the policy's roofline.
constexpr double core_double_flops_per_ns = 48;
constexpr double core_bytes_per_ns = 25;

double predict_cpu_ns(const Call& call, int threads) {
  const double flops_per_ns = core_double_flops_per_ns * (is_single(call.precision()) ? 2 : 1);
  return (flops_of(call) / flops_per_ns + bytes_of(call) / core_bytes_per_ns) / threads;
}

}  // namespace

bool Balance::can_divide(const Call& call, int threads) {
  return call.is(op::gemm) && threads > 1 && std::max(call.m, call.n) > least_grain;
}

Division Balance::divide(const Call& call, const Rates& rates, int threads) const {
  const Arg axis = call.m > call.n ? Arg::m : Arg::n;
  const int64_t length = integer_field(call, axis);
  const int64_t grain = (length / most_cuts / least_grain + 1) * least_grain;
  const double cpu_scale = cpu_scale_, card_scale = card_scale_;
  const auto divided = [&](int64_t grains, int copiers) {
    Division division{call, call, copiers};
    integer_field(division.cpu, axis) = grains * grain;
    integer_field(division.card, axis) -= grains * grain;
    division.cpu_ns = predict_cpu_ns(division.cpu, threads - copiers);
    division.card_ns = predict_card_ns(division.card, rates, copiers);
    return division;
  };
  const auto end_ns = [&](const Division& d) {
    return std::max(d.cpu_ns * cpu_scale, d.card_ns * card_scale);
  };

  Division best = divided(1, 1);
  for (int copiers = 1; copiers <= useful_copiers(call, threads - 1); ++copiers) {
    // Closes in on the cut at which the CPU becomes the slower side.
    for (int64_t low = 1, high = (length - 1) / grain; low <= high;) {
      const int64_t middle = (low + high) / 2;
      const Division division = divided(middle, copiers);
      if (end_ns(division) < end_ns(best)) best = division;
      if (division.cpu_ns * cpu_scale < division.card_ns * card_scale) {
        low = middle + 1;
      } else {
        high = middle - 1;
      }
    }
  }
  // A call that stands for its class has no data to point into.
  if (call.c.data == nullptr) return best;
  const int64_t cut = integer_field(best.cpu, axis);
  best.cpu = slice(call, axis, {0, cut});
  best.card = slice(call, axis, {cut, length});
  return best;
}

// The geometric mean of the old scale and the new, so that one slow call is forgotten in a few.
void Balance::observe(const Division& division, double cpu_ns, double card_ns) {
  cpu_scale_ = std::sqrt(cpu_scale_ * std::max(cpu_ns, 1.0) / division.cpu_ns);
  card_scale_ = std::sqrt(card_scale_ * std::max(card_ns, 1.0) / division.card_ns);
}

}  // namespace shunt::gpu
