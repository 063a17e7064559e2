#include "shim/defer/desk.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>

#include "backends/machine/quietly.hpp"
#include "backends/system/allowance.hpp"
#include "backends/system/log.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/shelter.hpp"

namespace shunt {
namespace {

// Whether any operand is on the thread's own stack, or no longer mapped.
bool has_lost_operands(const Queue& queue) {
  void* stack = nullptr;
  size_t stack_bytes = 0;
  if (pthread_attr_t attributes; pthread_getattr_np(pthread_self(), &attributes) == 0) {
    pthread_attr_getstack(&attributes, &stack, &stack_bytes);
    pthread_attr_destroy(&attributes);
  }
  for (const Queued& call : queue.calls()) {
    for (size_t i = 0; i < call.operands.size(); ++i) {
      const Footprint footprint(call.operands[i], queue.layouts()[call.form].stripes[i]);
      const int64_t page = footprint.start & -int64_t{getpagesize()};
      if (footprint.width > 0 &&
          (overlap(footprint, {stack, {static_cast<int64_t>(stack_bytes)}}) ||
           msync(reinterpret_cast<void*>(page), footprint.end() - page, MS_ASYNC) != 0))
        return true;
    }
  }
  return false;
}

// Its destructor runs when the thread ends, and in exit() before the program's handlers.
struct ExitWatch {
  ~ExitWatch() {
    if (this_thread != nullptr) close_regions(*this_thread);
  }
};

}  // namespace

Desk* desk_of(ThreadState& thread) noexcept {
  if (thread.desk == nullptr) quietly([&] { thread.desk = new (std::nothrow) Desk; });
  return thread.desk;
}

bool watch_for_exit() noexcept {
  static constinit thread_local bool is_watched = false;
  // glibc allocates a record of the destructor.
  if (is_watched || !make_heap_room(0)) return is_watched;
  [[maybe_unused]] static thread_local const ExitWatch watch;
  return is_watched = true;
}

void complete_queue(ThreadState& thread) noexcept {
  if (thread.desk == nullptr) return;
  Queue& queue = thread.desk->queue;
  thread.desk->runner.head_start().stop();
  if (!queue.calls().empty()) {
    const Suspension suspension = suspend_regions(thread);
    {
      const Frame frame(thread, nullptr, Inside::forwarded);
      pass_fork_gate(thread, frame);
      const FloatState own = FloatState::current();
      const bool same_modes = own.with_no_flags() == queue.modes();
      if (!same_modes) queue.modes().install();
      const bool nested = (frame.in_context({}).tag & tag::nested) != 0;
      in_shelter(thread, blas_stack_bytes, [&] { thread.desk->runner.run(nested); });
      if (!same_modes) own.with_flags_of(FloatState::current()).install();
    }
    resume_regions(thread, suspension);
  }
  queue.clear();
}

void make_room(ThreadState& thread) noexcept {
  Desk& desk = *thread.desk;
  if (!desk.queue.has_room()) return complete_queue(thread);
  if (!is_deferring(thread) || !desk.queue.take_pause() || desk.runner.head_start().is_running()) return;
  desk.runner.head_start().stop();
  between_forks([&] { desk.runner.start_ahead(thread.runs_ahead); });
}

uint32_t make_room_for(ThreadState& thread, const Call& call, uint32_t route) noexcept {
  Queue& queue = thread.desk->queue;
  make_room(thread);
  if (const uint32_t form = queue.known_form(call, route); form != Queue::none) return form;
  thread.desk->runner.head_start().stop();
  if (const uint32_t form = queue.form_of(call, route); form != Queue::none) return form;
  complete_queue(thread);
  queue.forget_forms();
  // Their repeats name forms.
  for (Slot& slot : thread.slots) {
    if ((slot.key.tag & tag::queueing) != 0) slot.repeat = {};
  }
  return queue.form_of(call, route);
}

void complete_last_queue(ThreadState& thread) noexcept {
  if (thread.desk == nullptr || thread.desk->queue.calls().empty()) return;
  Queue& queue = thread.desk->queue;
  HeadStart& head_start = thread.desk->runner.head_start();
  head_start.stop();
  bool lost = false;
  unnoticed([&] {
    lost = has_lost_operands(queue);
    log(LogLevel::warn, "a thread ends without shunt_defer_end; its %zu queued calls %s",
        queue.calls().size() - head_start.done(),
        lost ? "are dropped, since their arrays may be gone" : "run now");
  });
  if (!lost) return complete_queue(thread);
  queue.drop();
  head_start.reset();
}

}  // namespace shunt
