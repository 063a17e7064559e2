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
  // Needed on each thread before `run_serial`. False if it lacks memory for that thread.
  virtual bool admit_thread() const noexcept { return true; }

  virtual void run_serial(const Call& call) const noexcept = 0;

  // Whether the operands are aligned well enough for it.
  virtual bool can_address(const Call& /*call*/) const { return true; }

  // Whether it keeps a long gemm in the cache by itself, so that strips would gain nothing.
  virtual bool blocks_for_cache() const { return false; }

  // For one that has a better way than equal tiles to divide the call's output along `axis`. False if not.
  virtual bool run_balanced(const Call& /*call*/, Arg /*axis*/, int /*threads*/) const noexcept {
    return false;
  }

  // Runs a whole call that could not be split after all. False if it cannot do that either.
  virtual bool run_alone(const Call& call) noexcept = 0;
};

// Handing a tile to a spinning worker and hearing back, and a little more for each further one.
constexpr double fork_join_ns(int threads) { return 450 + 60 * (threads - 1); }

// Those up to `most` that the call has enough work for, in halves down to 1.
std::vector<int> useful_thread_counts(const Call& call, int most);

// A plan's tiles depend on the call and its thread count alone, so it gives the same bits whoever runs them.
void offer_splits(SerialBackend& backend, const Call& call, int threads, std::vector<Offer>& offers);

}  // namespace shunt
