// Which calls a host that may use several threads would use them for.
#pragma once

#include "backends/library/vendor.hpp"

namespace shunt {

// A guess, for predicting its time.
bool host_would_thread(const Call& call);

// True only if no call of that shape's class was seen to use them.
bool stays_on_one_thread(Vendor vendor, const Routine& routine, const Shape& shape);

// Whether it is likely enough to count as a cost. `call` is the largest of its class.
bool may_wake_host(Vendor vendor, const Call& call);

}  // namespace shunt
