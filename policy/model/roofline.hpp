// The first guess at a plan's time, from its flops and bytes and the core's nominal rates.
#pragma once

#include "backends/library/vendor.hpp"
#include "backends/plan.hpp"

namespace shunt {

double predict_ns(const Demand& demand, Precision precision);

// Whether a host that may use several threads would do so for this call.
bool host_would_thread(const Call& call);

double predict_host_ns(Vendor vendor, int host_threads, const Call& call);

// A measure of the call's size by which times within one shape class can be compared.
double nominal_ns(const Call& call);

}  // namespace shunt
