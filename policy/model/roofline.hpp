// What the model starts from: a plan's time from its flops and bytes and the core's nominal rates.
#pragma once

#include "backends/library/vendor.hpp"
#include "backends/plan.hpp"

namespace shunt {

// The nominal rates of one core.
double peak_flops_per_ns(Precision precision);
double bytes_per_ns(double resident_bytes);

double predict_ns(const Demand& demand, Precision precision);

double predict_host_ns(Vendor vendor, int host_threads, const Call& call);

// A measure of the call's size by which times within one shape class can be compared.
double nominal_ns(const Call& call);

// Whether 100 ns of bookkeeping would show in its time.
inline bool is_short(const Call& call) { return nominal_ns(call) < 5000; }

}  // namespace shunt
