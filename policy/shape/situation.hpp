// All that a decision depends on besides the call.
#pragma once

#include "backends/library/vendor.hpp"

namespace shunt {

struct Situation {
  Vendor host = Vendor::other;
  uint32_t host_build = 0;  // library/build_id.hpp
  int host_threads = 1;
  int threads = 1;       // that Shunt may use
  bool settled = false;  // equal calls have to give equal bits, even under `auto`
  bool operator==(const Situation&) const = default;
};

}  // namespace shunt
