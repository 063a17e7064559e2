// Makes a fork wait until no other thread is inside a call, so that the child inherits no library's held
// lock.
#pragma once

#include "shim/dispatch/frame.hpp"
#include "shim/dispatch/shelter.hpp"

namespace shunt {

// The handlers for pthread_atfork. They may be registered any number of times.
void before_fork();
void after_fork_in_parent();
void after_fork_in_child();

// After each new host: handlers run newest first, and ours must come before the host stops its threads.
void guard_forks();

bool other_threads_are_calling();

// At the exit: the next calls of other threads wait for `work`, as they would for a fork.
void with_others_held(void (*work)());

void wait_for_fork(ThreadState& thread) noexcept;

// Holds up a call while a fork is under way. LAPACK holds no lock when it makes one, but a BLAS may.
inline void pass_fork_gate(ThreadState& thread, const Frame& frame) {
  if ((frame.in_context({}).tag & (tag::forking | tag::inside_blas)) == tag::forking) wait_for_fork(thread);
}

// Bookkeeping that is not part of a recorded call.
template <class Work>
void between_forks(Work work) {
  ThreadState* thread = own_thread();
  if (thread == nullptr) return unnoticed(work);
  const Frame frame(*thread, nullptr, Inside::forwarded);
  in_shelter(*thread, blas_stack_bytes, [&] {
    pass_fork_gate(*thread, frame);
    unnoticed(work);
  });
}

}  // namespace shunt
