// What the process's other threads are doing, as far as one can tell without their help.
#pragma once

#include "shim/dispatch/thread_state.hpp"

namespace shunt {

// Among those that have made a call, and are alive.
template <class Test>
bool any_other_thread(Test test) {
  return thread_states.find(
             [&](ThreadState& each) { return &each != this_thread && each.in_use && test(each); }) != nullptr;
}

// Starts the count of `has_worked` for all of them.
void mark_others();

// Whether the thread has had that much of a processor since the mark.
bool has_worked(const ThreadState& thread, int64_t ns);

// Whether it is running, or only waiting for a processor. False without /proc.
bool is_runnable(const ThreadState& thread);

// A short repeat in the host leaves no trace. After a change of `switches.tag`, this waits until each thread
// has worked for longer than such a call takes, or sleeps. False if the time ran out.
bool wait_for_short_calls(int64_t patience_ns);

}  // namespace shunt
