// Deferred regions. Inside one, a thread's calls have slots of their own. Once something is queued they have
// others again, whose plan is to join the queue.
#pragma once

#include "shim/dispatch/request.hpp"
#include "shim/engine/engine.hpp"

namespace shunt {

shunt_status begin_region() noexcept;
shunt_status end_region() noexcept;

// For the compiler plugin. Begins none inside another, or where the calls at `site` would have one thread.
bool begin_region_if_useful(const void* site) noexcept;

// For a thread that is ending.
void close_regions(ThreadState& thread) noexcept;

// For one that has ended. Its queue grew to fit its calls, and the next thread's are others.
void free_regions(ThreadState& thread) noexcept;

// For a thread that the child of a fork does not have. Its queue may be torn.
void abandon_regions(ThreadState& thread) noexcept;

inline bool is_deferring(const ThreadState& thread) {
  return (thread.context & (tag::deferring | tag::nested)) == tag::deferring;
}

// Whether a call is served as it would be outside: it is too short to gain, and nothing is ahead of it.
bool goes_first(const ThreadState& thread, const Request& request) noexcept;

// Sets `tag::queueing` by the queue. It must be set before the program goes on with any call queued.
void follow_queue(ThreadState& thread) noexcept;

// As `serve`.
bool serve_in_region(ThreadState& thread, const Request& request, Forward forward);

// Runs what is queued, in the floating-point modes that it was queued in, and leaves room.
void complete_queue(ThreadState& thread) noexcept;

// The regions are set aside around whatever is not queued. So if an error handler jumps or throws, perhaps
// past their ends, later calls run at once.
struct Suspension {
  int regions;
  uint64_t tag;
};

inline void stop_deferring(ThreadState& thread) {
  thread.tag &= ~(tag::deferring | tag::queueing);
  thread.context &= ~(tag::deferring | tag::queueing);
}

inline Suspension suspend_regions(ThreadState& thread) {
  const Suspension suspension{std::exchange(thread.open_regions, 0),
                              thread.tag & (tag::deferring | tag::queueing)};
  thread.suspended_regions += suspension.regions;
  stop_deferring(thread);
  return suspension;
}

inline void resume_regions(ThreadState& thread, Suspension suspension) {
  thread.suspended_regions = std::max(thread.suspended_regions - suspension.regions, 0);
  thread.open_regions += suspension.regions;
  thread.tag |= suspension.tag;
  thread.context |= suspension.tag;
}

// For work that cannot be queued: what is queued runs first, and the work's own calls run at once.
template <class Work>
[[gnu::always_inline]] inline auto outside_regions(ThreadState& thread, Work work) {
  if (!is_deferring(thread)) [[likely]]
    return work();
  complete_queue(thread);
  const Suspension suspension = suspend_regions(thread);
  const auto result = work();
  resume_regions(thread, suspension);
  follow_queue(thread);
  return result;
}

}  // namespace shunt
