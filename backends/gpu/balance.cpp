#include "backends/gpu/balance.hpp"

#include <algorithm>
#include <optional>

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

// Closes in on the cut at which the CPU becomes the slower side. The parts get their sizes, and no data.
Division best_cut(const Call& call, const Rates& rates, int threads, int copiers, double cpu_lag) {
  const Arg axis = longer_axis(call);
  const int64_t length = integer_field(call, axis);
  const int64_t grain = (length / most_cuts / least_grain + 1) * least_grain;
  std::optional<Division> best;
  for (int64_t low = 1, high = (length - 1) / grain; low <= high;) {
    const int64_t middle = (low + high) / 2;
    Division division{{copiers}, call, call};
    integer_field(division.cpu, axis) = middle * grain;
    integer_field(division.card, axis) -= middle * grain;
    division.cpu_ns = predict_cpu_ns(division.cpu, threads - copiers);
    division.card_ns = predict_card_ns(division.card, rates, copiers);
    if (!best || division.end_ns(cpu_lag) < best->end_ns(cpu_lag)) best = division;
    if (division.cpu_ns * cpu_lag < division.card_ns) {
      low = middle + 1;
    } else {
      high = middle - 1;
    }
  }
  return *best;
}

}  // namespace

bool can_divide(const Call& call, int threads) {
  return call.is(op::gemm) && threads > 1 && std::max(call.m, call.n) > least_grain;
}

Division divide(const Call& call, const Rates& rates, int threads, double cpu_lag) {
  Division best =
      best_sides(useful_copiers(bytes_of(call), threads - 1), cpu_lag,
                 [&](int copiers, double lag) { return best_cut(call, rates, threads, copiers, lag); });
  // A call that stands for its class has no data to point into.
  if (call.c.data == nullptr) return best;
  const Arg axis = longer_axis(call);
  const int64_t cut = integer_field(best.cpu, axis);
  best.cpu = slice(call, axis, {0, cut});
  best.card = slice(call, axis, {cut, integer_field(call, axis)});
  return best;
}

}  // namespace shunt::gpu
