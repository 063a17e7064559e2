#include "policy/model/host_threads.hpp"

#include "policy/shape/shape_class.hpp"

namespace shunt {
namespace {

// The largest product of sizes that OpenBLAS 0.3.21 and MKL 2026 were seen to keep on one thread. Some of the
// other routines use threads at any size.
int64_t largest_unthreaded(const Routine& routine, Vendor vendor) {
  const auto is = [&](const auto&... operations) { return ((routine.operation == &operations) || ...); };
  const bool is_real = !is_complex(routine.precision), is_mkl = vendor == Vendor::mkl;
  if (routine.operation->level == Level::blas1) return is_mkl ? 1536 : 8192;
  if (is(op::gemm)) return is_real ? 262144 : 32768;
  if (is(op::gemv, op::ger, op::gerc, op::trsv, op::getrf)) return is_real ? 8192 : 2048;
  if (is(op::trsm, op::trmm)) return is_real ? 1023 : 511;
  return is(op::potrf) ? 2304 : is(op::syrk) && !is_mkl ? 4096 : 0;
}

}  // namespace

bool stays_on_one_thread(Vendor vendor, const Routine& routine, const Shape& shape) {
  constexpr int64_t mkls_longest_side = 16;
  const int64_t limit = largest_unthreaded(routine, vendor);
  const bool has_side_limit = vendor == Vendor::mkl && routine.operation->level >= Level::blas3;
  int64_t product = 1;
  for (const int64_t size : {shape.m, shape.n, shape.k}) {
    if (size > (has_side_limit ? mkls_longest_side : limit)) return false;
    product *= std::max<int64_t>(largest_in_class(size_class(size)), 1);
  }
  return product <= limit;
}

// About OpenBLAS's thresholds.
bool host_would_thread(const Call& call) {
  const double multiply_adds = call.operation().multiply_adds(call);
  if (call.operation().level == Level::blas1)
    return multiply_adds > 1e4 && (call.is(op::axpy) || call.is(op::dot));
  return multiply_adds > (call.operation().level == Level::blas2 ? 8192 : 262144);
}

bool may_wake_host(Vendor vendor, const Call& call) {
  if (host_would_thread(call)) return true;
  return call.operation().level != Level::blas1 && !call.is(op::trsv) && !is_stage(*call.routine) &&
         !stays_on_one_thread(vendor, *call.routine, shape_of(call));
}

}  // namespace shunt
