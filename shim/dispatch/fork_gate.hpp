// Makes a fork wait until no other thread is inside a call, so that the child inherits no library's held
// lock.
#pragma once

#include "shim/dispatch/thread_state.hpp"

namespace shunt {

// After each new host: handlers run newest first, and ours must come before the host stops its threads.
void guard_forks();

// For a thread that has found `tag::forking` set at the start of an outermost call.
void wait_for_fork(ThreadState& thread) noexcept;

}  // namespace shunt
