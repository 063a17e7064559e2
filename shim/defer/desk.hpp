// What a thread keeps for its deferred regions and batches, and the running of its queue.
#pragma once

#include "backends/system/allowance.hpp"
#include "shim/defer/runner.hpp"
#include "shim/dispatch/fork_gate.hpp"

namespace shunt {

struct Desk {
  // What is known of a routine at a call site, for as long as the settings last.
  struct Site {
    const void* address = nullptr;
    const char* routine = nullptr;
    uint64_t settings = 0;
    uint32_t route = Queue::none;  // `none` if its calls are not queued
    Binding binding{};             // of a batch's gemm
    void* own = nullptr;           // the host's batch routine
    bool may_wait = true;          // false for a batch that a library calls
  };

  // `fill` completes one that is new, as bookkeeping.
  template <class Fill>
  const Site& site(const void* address, const char* routine, Fill fill) {
    Site& place = sites[reinterpret_cast<uintptr_t>(address) % sites.size()];
    const uint64_t settings = settings_tag();
    if (place.address == address && place.routine == routine && place.settings == settings) return place;
    runner.head_start().stop();
    Site fresh{address, routine, settings};
    between_forks([&] { fill(fresh); });
    return place = fresh;
  }

  GrantedMemory claim{Queue::capacity * (sizeof(Queued) + sizeof(Scalars))};
  Queue queue;
  Runner runner{queue};
  std::array<Site, 127> sites{};
};

// Null if memory has run out.
Desk* desk_of(ThreadState& thread) noexcept;

// From now on, the end of the calling thread closes its regions. False if memory has run out.
bool watch_for_exit() noexcept;

// For when the queue has no room at once.
void make_room(ThreadState& thread) noexcept;

// The form of a call, with room in the queue. `Queue::none` if memory has run out.
uint32_t make_room_for(ThreadState& thread, const Call& call, uint32_t route) noexcept;

// Completes the queue of a thread that is ending, unless the operands are gone.
void complete_last_queue(ThreadState& thread) noexcept;

}  // namespace shunt
