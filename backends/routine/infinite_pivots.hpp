// Under an infinite pivot OpenBLAS's LU leaves zeros, and Netlib's NaN. Octave's `inv` tells them apart, so
// the host decides. Only the diagonal is read, since a look at all of a small matrix costs as much as its LU.
#pragma once

#include <algorithm>
#include <cmath>
#include <complex>

#include "backends/routine/scalars.hpp"
#include "backends/routine/table.hpp"

namespace shunt {

inline bool is_lu_with_infinite_diagonal(const Call& call) {
  if (!call.is(op::getrf) && !call.is(op::gesv)) return false;
  return with_element_type(call.precision(), [&]<class T>(T element) {
    for (int64_t j = 0; j < std::min(op::rows_of_a(call), call.n); ++j) {
      std::memcpy(&element, static_cast<const char*>(call.a.data) + j * (call.a.ld + 1) * sizeof(T),
                  sizeof(T));
      if (std::isinf(std::real(element)) || std::isinf(std::imag(element))) return true;
    }
    return false;
  });
}

}  // namespace shunt
