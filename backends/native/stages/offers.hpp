// The plans for the stages of LAPACK's drivers, and for syevd and heevd.
#pragma once

#include "backends/native/calls.hpp"

namespace shunt::native {

// Plans for one thread are of `alone`, and the others of `pooled`.
void offer_stages(KernelBackend& alone, KernelBackend& pooled, const Call& call, int threads,
                  std::vector<Offer>& offers);

}  // namespace shunt::native
