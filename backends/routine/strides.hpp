// Level 1 along the rows of a large matrix, where finding each element's page takes most of the time.
#pragma once

#include <cstdlib>

#include "backends/routine/fields.hpp"

namespace shunt {

inline constexpr int64_t far_stride_bytes = 2048;

// The elements that have a page, or half of one, to themselves.
inline int64_t far_elements(const Call& call) {
  if (call.operation().level != Level::blas1) return 0;
  const auto in = [&](Arg vector, const Operand& operand) {
    return call.operation().args.has(vector) &&
                   std::abs(operand.ld) * element_bytes(call.precision()) >= far_stride_bytes
               ? call.n
               : 0;
  };
  return in(Arg::x, call.x()) + in(Arg::y, call.y());
}

// On Zen 3 one takes 1.4 ns while the core's TLB holds them all, and 7 ns past that. So two cores can be four
// times as fast as one.
inline double far_elements_ns(const Call& call) {
  constexpr int64_t pages_in_tlb = 1500;
  const int64_t count = far_elements(call);
  return static_cast<double>(count) * (count <= pages_in_tlb ? 1.4 : 7);
}

}  // namespace shunt
