// Runs a call by the host on copies of its data, and holds a plan's results against the host's.
#pragma once

#include <memory>
#include <optional>

#include "backends/machine/cpu.hpp"
#include "backends/routine/call.hpp"

namespace shunt {

// False for the stages of drivers, and for routines on which libraries may rightly differ.
bool can_rehearse(const Routine& routine);

class Rehearsal {
 public:
  // Copies the operands of a call that has not run yet. `host_function` is as `call_fortran` takes it,
  // or null for plain loops. It will round and flush to zero as the caller's `modes` say. `wide` says that
  // its integers have 64 bits; the call's own arrays have 32-bit ones all the same.
  static std::unique_ptr<Rehearsal> of(const Call& call, void* host_function, FloatState modes,
                                       bool wide = false);
  virtual ~Rehearsal() = default;

  // After a plan has run the call. If rounding cannot explain how its results differ from the host's, this
  // puts the host's in their place, and returns the difference as a share of the largest of them.
  virtual std::optional<double> correct() = 0;
};

}  // namespace shunt
