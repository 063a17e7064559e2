// The pool, held for a job that has to know where its threads sit.
#pragma once

#include "backends/machine/cpu.hpp"
#include "backends/machine/topology.hpp"
#include "backends/pool/pool.hpp"

namespace shunt {

class Pool;
class Worker;

// False wherever `run_on_pool` would work alone. At most one is true at a time, so it also serves as a lock.
class PoolLease {
 public:
  // The seats follow the machine's chiplets once the leases so far have had enough work to pay for finding
  // them.
  explicit PoolLease(int64_t work_ns = INT64_MAX) noexcept;
  ~PoolLease();
  PoolLease(const PoolLease&) = delete;

  explicit operator bool() const { return seating_ != nullptr; }

  const Seating& seating() const { return *seating_; }
  // Null for the caller's seat.
  Worker* worker(int seat) const;
  // 0 in the first process. It rises after a fork or a longjmp, when what a lease guarded may be torn.
  static int generation();

  // Tile N is offered to the worker on seat N.
  void run(const Job& job) const noexcept;

  // Offers only tile 1, and does not wait. If that returns true, `join` has to come before any other use: it
  // withdraws the offer, or waits for the tile and raises its flags.
  bool send_ahead(const Job& job, FloatState modes) const noexcept;
  void join() const noexcept;

 private:
  Pool* pool_ = nullptr;
  const Seating* seating_ = nullptr;
};

}  // namespace shunt
