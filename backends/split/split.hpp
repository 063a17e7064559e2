// Plans that divide one call among the pool's threads, over any single-threaded backend.
#pragma once

#include <vector>

#include "backends/backend.hpp"

namespace shunt {

class SerialBackend : public Backend {
 public:
  using Backend::Backend;

  virtual Demand demand(const Call& call) const = 0;

  // Whether any number of threads may pass this routine to `run_serial` at once. Only once it is ready.
  virtual bool shares(const Routine& routine) const = 0;
  virtual void run_serial(const Call& call) const noexcept = 0;

  // Whether the operands are aligned well enough for it.
  virtual bool can_address(const Call& /*call*/) const { return true; }

  // Runs a whole call that could not be split after all. False if it cannot do that either.
  virtual bool run_alone(const Call& call) noexcept = 0;
};

// A plan's tiles depend on the call and its thread count alone, so it gives the same bits whoever runs them.
void offer_splits(SerialBackend& backend, const Call& call, int threads, std::vector<Offer>& offers);

}  // namespace shunt
