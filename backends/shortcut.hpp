// Calls a plan's scaled shortcut. The plan and the repeats that skip it share this, and so give the same
// bits.
#pragma once

#include "backends/plan.hpp"
#include "backends/routine/scalars.hpp"

namespace shunt {

template <Precision P>
[[gnu::always_inline]] inline void take_scaled(const Shortcut& shortcut, const Call& call) {
  using Scalar = const Loose<Real<P>>;
  shortcut.scaled(call.a.data, call.b.data, call.c.data, shortcut.bare, call.n, call.c.ld,
                  *static_cast<Scalar*>(call.alpha), *static_cast<Scalar*>(call.beta));
}

}  // namespace shunt
