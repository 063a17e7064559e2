#include "shim/dispatch/fork_gate.hpp"

#include <pthread.h>

#include <memory>

#include "backends/machine/cpu.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/bookkeeping.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/uncancelled.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/others.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/precautions.hpp"
#include "shim/host/system_hosts.hpp"
#include "shim/report/publisher.hpp"

namespace shunt {
namespace {

// Neither side waits for ever, since either may hold a lock of the program's that the other needs. After a
// wait has run out, the child uses the host alone.
constexpr int64_t fork_patience_ns = 2'000'000'000;
constexpr int64_t caller_patience_ns = 2 * fork_patience_ns;
// For a thread that is ready to run, on a crowded machine.
constexpr int64_t starved_patience_ns = 15 * fork_patience_ns;
// A thread that only waits for Python's lock wakes every 5 ms, and uses less than this meanwhile.
constexpr int64_t least_work_ns = fork_patience_ns / 100;

constinit std::mutex one_fork_at_a_time;
std::atomic<bool> others_may_be_inside{false};
// A caller's patience counts from the end of the fork's own wait, or it could run out just as the fork is
// made.
constexpr int64_t still_waiting = INT64_MAX;
std::atomic<int64_t> waited_until_ns{0};
std::atomic<int> fork_count{0};
// The handlers are registered many times. The first to run before a fork, and the last after it, do the work.
thread_local int handlers_entered = 0;
thread_local int fork_given_up_on = -1;

bool is_inside(ThreadState& thread) {
  return (thread.innermost != nullptr && !thread.is_parked) || thread.in_plan || thread.runs_ahead;
}

// OpenBLAS's own handler would stop the threads that such a call needs, and the parent would hang.
bool works_with_threaded_host(ThreadState& thread) {
  const Host* host = thread.host_in_use;
  return host != nullptr && !thread.is_parked && host->get_threads != nullptr &&
         threads_asked_of(*host) > 1 && (has_worked(thread, least_work_ns) || is_runnable(thread));
}

bool wait_for_others() {
  const bool short_calls_have_ended = wait_for_short_calls(starved_patience_ns);
  while (!wait_until([] { return !any_other_thread(is_inside); }, fork_patience_ns)) {
    if (!any_other_thread(works_with_threaded_host)) return !any_other_thread(is_inside);
    mark_others();
  }
  return short_calls_have_ended;
}

}  // namespace

void before_fork() {
  // Both processes go on inside the region, and both need its results so far.
  if (this_thread != nullptr && is_deferring(*this_thread)) complete_queue(*this_thread);
  if (handlers_entered++ > 0) return;
  one_fork_at_a_time.lock();
  others_may_be_inside = false;
  ++fork_count;
  switches.tag |= tag::forking;
  if (!any_other_thread([](ThreadState&) { return true; })) return;
  const Uncancelled uncancelled;
  unnoticed([] {
    waited_until_ns = still_waiting;
    if (!wait_for_others()) others_may_be_inside = true;
    waited_until_ns = now_ns();
    if (!others_may_be_inside) stop_threads_of_system_host();
  });
}

void after_fork_in_parent() {
  if (--handlers_entered > 0) return;
  switches.tag &= ~tag::forking;
  one_fork_at_a_time.unlock();
}

void after_fork_in_child() {
  if (handlers_entered == 1) {
    std::construct_at(&bookkeeping_mutex);
    forget_pool();
    reset_precautions_in_child();
    thread_states.for_each([](ThreadState& each) {
      if (&each == this_thread) return identify(each);
      each.host_in_use = nullptr;
      each.is_parked = each.uses_spare_stack = false;
      each.innermost = nullptr;
      if (each.in_use) abandon_regions(each);
      each.in_plan = each.runs_ahead = each.in_use = false;
    });
    unnoticed([] { restart_report_in_child(others_may_be_inside); });
    runtime->continue_in_child(others_may_be_inside);
  }
  after_fork_in_parent();
}

bool other_threads_are_calling() { return any_other_thread(is_inside); }

void with_others_held(void (*work)()) {
  ++handlers_entered;
  const bool was_shut = (switches.tag.fetch_or(tag::forking) & tag::forking) != 0;
  work();
  if (!was_shut) switches.tag &= ~tag::forking;
  --handlers_entered;
}

void guard_forks() { pthread_atfork(before_fork, after_fork_in_parent, after_fork_in_child); }

void wait_for_fork(ThreadState& thread) noexcept {
  // A later fork handler of the program's may itself make calls.
  if (handlers_entered > 0 || fork_given_up_on == fork_count) return;
  const auto is_forking = [] { return (switches.tag & tag::forking) != 0; };
  const Uncancelled uncancelled;
  unnoticed([&] {
    for (bool patient = true; patient && is_forking();) {
      thread.is_parked = true;
      const int fork = fork_count;
      // The call that the fork is waiting for may in turn be waiting for this thread's OpenMP team.
      patient = wait_until([&] { return !is_forking(); }, caller_patience_ns) || fork != fork_count ||
                (waited_until_ns > now_ns() - caller_patience_ns && !in_parallel_region());
      if (!patient) others_may_be_inside = true, fork_given_up_on = fork;
      thread.is_parked = false;
    }
  });
}

}  // namespace shunt
