#include "shim/dispatch/fork_gate.hpp"

#include <pthread.h>

#include <memory>

#include "backends/machine/cpu.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/bookkeeping.hpp"
#include "backends/system/clock.hpp"
#include "shim/defer/region.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/system_hosts.hpp"
#include "shim/report/publisher.hpp"

namespace shunt {
namespace {

// Neither side waits for ever, since either may hold a lock of the program's that the other needs. After a
// wait has run out, the child uses the host alone.
constexpr int64_t fork_patience_ns = 2'000'000'000;
constexpr int64_t caller_patience_ns = 2 * fork_patience_ns;
// Callers use no fence. A store of theirs is visible far sooner than this.
constexpr int64_t settling_ns = 20'000;

constinit std::mutex one_fork_at_a_time;
std::atomic<bool> others_may_be_inside{false};
// The handlers are registered many times. The first to run before a fork, and the last after it, do the work.
thread_local int handlers_entered = 0;

template <class Test>
bool any_other_thread(Test test) {
  return thread_states.find(
             [&](ThreadState& each) { return &each != this_thread && each.in_use && test(each); }) != nullptr;
}

bool is_inside(ThreadState& thread) {
  return thread.innermost != nullptr || thread.in_plan || thread.runs_ahead;
}

}  // namespace

void before_fork() {
  // Both processes go on inside the region, and both need its results so far.
  if (this_thread != nullptr && is_deferring(*this_thread)) complete_queue(*this_thread);
  if (handlers_entered++ > 0) return;
  one_fork_at_a_time.lock();
  others_may_be_inside = false;
  switches.tag |= tag::forking;
  if (!any_other_thread([](ThreadState&) { return true; })) return;
  unnoticed([] {
    const int64_t settled_ns = now_ns() + settling_ns;
    const auto all_outside = [&] { return now_ns() > settled_ns && !any_other_thread(is_inside); };
    if (!wait_until(all_outside, fork_patience_ns)) others_may_be_inside = true;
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
    thread_states.for_each([](ThreadState& each) {
      if (&each == this_thread) return;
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
  if (handlers_entered > 0) return;
  const auto is_forking = [] { return (switches.tag & tag::forking) != 0; };
  unnoticed([&] {
    for (bool patient = true; patient && is_forking();) {
      const Frame* frame = thread.innermost.exchange(nullptr);
      patient = wait_until([&] { return !is_forking(); }, caller_patience_ns);
      if (!patient) others_may_be_inside = true;
      thread.innermost = frame;
    }
  });
}

}  // namespace shunt
