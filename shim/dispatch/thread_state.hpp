// What Shunt keeps for a thread that has made a call.
#pragma once

#include <ctime>
#include <span>

#include "backends/system/growing_list.hpp"
#include "shim/dispatch/slot.hpp"

namespace shunt {

class Frame;
struct Desk;

// When its thread ends, it passes to the next new thread with its slots and their counts.
struct alignas(64) ThreadState {
  explicit ThreadState(std::span<Slot> slots) : slots(slots), set_mask(slots.size() - 2) {
    recent.fill(slots.data());
  }

  // A key has two places, the newer first.
  [[gnu::always_inline]] Slot* set_of(const SlotKey& key) const {
    return slots.data() + (key.hash() & set_mask);
  }

  [[gnu::always_inline]] Slot* find(const SlotKey& key) const {
    Slot* set = set_of(key);
    if (set[0].key == key) [[likely]]
      return set;
    return set[1].key == key ? set + 1 : nullptr;
  }

  // The slot that a site used last, or some other. A site may keep one for each `variant`.
  [[gnu::always_inline]] Slot*& recent_slot(const void* site, uint32_t variant = 0) {
    const auto address = reinterpret_cast<uintptr_t>(site);
    return recent[(address + (address >> 10) + uintptr_t{variant} * 9) % recent.size()];
  }

  void add_own_time(int64_t ns) {
    own_ns.store(own_ns.load(std::memory_order_relaxed) + ns, std::memory_order_relaxed);
  }

  std::array<Slot*, 1024> recent{};
  std::span<Slot> slots;
  size_t set_mask;
  std::atomic<const Frame*> innermost{nullptr};
  std::atomic<bool> in_plan{false};  // stands for a frame around a repeated plan
  uint64_t tag = 0;
  uint64_t context = 0;  // `tag`, and what the innermost frame adds
  Slot* repeating = nullptr;
  Naming naming = Naming::plain;  // of the call that the adaptor is handing to Entry::search
  Desk* desk = nullptr;
  int open_regions = 0;
  int suspended_regions = 0;  // around a call that is not queued; for good, if its error handler jumps
  std::atomic<bool> in_use{true};
  // For the report.
  std::atomic<int64_t> own_ns{0};
  double booked_ns = 0;  // of calls that are not nested; under the bookkeeping mutex
  // For the shelter. The thread's own stack grows down to `stack_end`.
  uintptr_t stack_end = 0;
  size_t stack_bytes = 0;
  char* spare_stack_top = nullptr;
  bool uses_spare_stack = false;
  // For a thread that waits for this one.
  std::atomic<const Host*> host_in_use{nullptr};  // of a call on the slow path
  std::atomic<bool> is_parked{false};             // at the fork gate
  std::atomic<int> id{0};
  std::atomic<clockid_t> cpu_clock{0};
  std::atomic<int64_t> marked_ns{0};
  alignas(64) std::atomic<bool> runs_ahead{false};  // a worker is inside the calls of its queue
};

[[gnu::tls_model("initial-exec")]] inline constinit thread_local ThreadState* this_thread = nullptr;

inline constinit GrowingList<ThreadState> thread_states;

// Once, before any thread is adopted.
void prepare_thread_states();

// Sets `this_thread`, unless memory has run out.
ThreadState* adopt_this_thread() noexcept;
inline ThreadState* own_thread() { return this_thread != nullptr ? this_thread : adopt_this_thread(); }

// Notes the calling thread's id and clock, which a fork changes.
void identify(ThreadState& thread) noexcept;

// Inside the shelter: false if the stack is small, and there was no memory for another.
inline bool has_room_for_plans(const ThreadState& thread) {
  return (thread.tag & tag::small_stack) == 0 || thread.uses_spare_stack;
}

}  // namespace shunt
