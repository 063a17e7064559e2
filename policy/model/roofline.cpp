#include "policy/model/roofline.hpp"

#include <algorithm>

#include "backends/machine/cpu.hpp"
#include "backends/routine/stages.hpp"
#include "policy/model/host_threads.hpp"

namespace shunt {
namespace {

// OpenBLAS's fork and join takes 2 to 5 us. Its workers then spin for 130 ms on the cores that the pool
// wants, so its speed-up is counted a little lower than it is.
constexpr double host_fork_join_ns = 3000;
constexpr double host_parallel_efficiency = 0.85;

}  // namespace

// One core in double precision: 90 GFLOP/s on Zen 5, and 50 to 70 on Zen 4 and Skylake-SP.
double peak_flops_per_ns(Precision precision) {
  const VectorUnit unit = vector_unit();
  const double peak = unit == VectorUnit::avx512 ? 80 : unit == VectorUnit::avx2 ? 48 : 12;
  return is_single(precision) ? 2 * peak : peak;
}

// One core streaming from L1, L2, L3 and memory, with the caches of a typical server core.
double bytes_per_ns(double resident_bytes) {
  if (resident_bytes <= 32e3) return 300;
  if (resident_bytes <= 1e6) return 130;
  return resident_bytes <= 16e6 ? 70 : 32;
}

// The two terms are added, not overlapped: level 3 packs before it multiplies, and elsewhere one is small.
double predict_ns(const Demand& demand, Precision precision) {
  return demand.fixed_ns + demand.flops / (peak_flops_per_ns(precision) * demand.efficiency) +
         demand.bytes / bytes_per_ns(demand.resident_bytes);
}

double predict_host_ns(Vendor vendor, int host_threads, const Call& call) {
  const double serial_ns = predict_ns(serial_demand(vendor, call), call.precision());
  // MKL has rewritten the stages, and OpenBLAS one. The rest are Netlib's loops.
  const bool is_netlib_stage =
      is_stage(*call.routine) && vendor != Vendor::mkl && !(vendor == Vendor::openblas && call.is(op::lauum));
  if (host_threads <= 1 || !host_would_thread(call) || is_netlib_stage) return serial_ns;
  // Libraries divide the output and never the sum, so a small output keeps few threads busy.
  const Shape shape = shape_of(call);
  const double usable =
      std::clamp(static_cast<double>(std::max(shape.m, shape.n)) / 32, 1.0, 1.0 * host_threads);
  return host_fork_join_ns + serial_ns / std::max(usable * host_parallel_efficiency, 1.0);
}

double nominal_ns(const Call& call) { return 20 + (flops_of(call) + bytes_of(call)) / 50; }

}  // namespace shunt
