// Keeps a slot in step with the policy: makes it, decides which calls are timed, and passes their times on.
#pragma once

#include "shim/dispatch/request.hpp"

namespace shunt {

// A call that is being timed.
struct Sampling {
  const Plan* plan = nullptr;  // null if it is not
  Decision* decision = nullptr;
  uint64_t calls = 1;  // that it stands for
  double estimate_ns = 0;
  const char* parent = nullptr;
};

// Whether the slot's plan still holds, and this call need not be timed.
bool is_routine_call(const Slot& slot, const Request& request) noexcept;

// Makes the slot if it is null, and sets its plan for this call.
Slot& steer(ThreadState& thread, Slot* slot, const SlotKey& key, const Request& request,
            Sampling& sampling) noexcept;

// The plan has declined a call. The host takes the slot's calls until it is next steered.
void fall_back(Slot& slot) noexcept;

void note_time(ThreadState& thread, const SlotKey& key, const Request& request, const Sampling& sampling,
               int64_t measured_ns) noexcept;

}  // namespace shunt
