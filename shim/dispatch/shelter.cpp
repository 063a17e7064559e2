// Built without exceptions, as request.cpp is.
#include "shim/dispatch/shelter.hpp"

#include <pthread.h>
#include <sys/mman.h>
#include <unistd.h>
#include <unwind.h>

#include <utility>

#include "backends/system/allowance.hpp"
#include "backends/system/on_jump.hpp"
#include "shim/dispatch/frame.hpp"

// switch_stack.S
extern "C" void shunt_run_on_stack(const shunt::Errand* work, void (*run)(const shunt::Errand*), char* top);

namespace shunt {
namespace {

constexpr size_t spare_stack_bytes = 8 << 20;

struct Cleanup {
  Errand errand;
  Cleanup* outer;
  OnJump* on_jump;
};

[[gnu::tls_model("initial-exec")]] constinit thread_local Cleanup* innermost_cleanup = nullptr;
// As for a coroutine whose stack lies in a program's own data.
[[gnu::tls_model("initial-exec")]] constinit thread_local bool has_no_lower_stack = false;

void clean_up(void* cleanup) {
  innermost_cleanup = static_cast<Cleanup*>(cleanup)->outer;
  static_cast<Cleanup*>(cleanup)->errand();
}

void run_and_clean_up(Errand work, Errand errand, char* stack_top) {
  Cleanup cleanup{errand, innermost_cleanup, nullptr};
  {
    OnJump on_jump(clean_up, &cleanup);
    cleanup.on_jump = &on_jump;
    innermost_cleanup = &cleanup;
    shunt_run_on_stack(
        &work, [](const Errand* errand) { (*errand)(); }, stack_top);
  }
  clean_up(&cleanup);
}

// A fortified longjmp aborts rather than go to a lower address, so it is looked for below `limit`.
char* map_stack(const char* limit) {
  constexpr int attempts = 32;
  uintptr_t hint = 0;
  for (int attempt = 1;; ++attempt) {
    void* memory = mmap(reinterpret_cast<void*>(hint), spare_stack_bytes, PROT_READ | PROT_WRITE,
                        MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK | MAP_NORESERVE, -1, 0);
    if (memory == MAP_FAILED) return nullptr;
    if ((memory < limit || attempt == attempts) && mprotect(memory, getpagesize(), PROT_NONE) == 0)
      return static_cast<char*>(memory) + spare_stack_bytes;
    munmap(memory, spare_stack_bytes);
    if (attempt == attempts) return nullptr;
    hint = (hint != 0 ? hint : reinterpret_cast<uintptr_t>(limit)) / 8 * 7;
  }
}

// Its top, or null if the work stays where it is. A coroutine's stack counts as small.
char* spare_stack_for(ThreadState& thread, size_t needed_bytes) {
  const auto* here = static_cast<const char*>(__builtin_frame_address(0));
  const uintptr_t room = reinterpret_cast<uintptr_t>(here) - thread.stack_end;
  if ((room >= needed_bytes && room <= thread.stack_bytes) || thread.uses_spare_stack) [[likely]]
    return nullptr;
  char*& top = thread.spare_stack_top;
  if (top == nullptr || (top > here && !has_no_lower_stack)) {
    unnoticed([&] {
      // A small stack would overflow without its spare.
      const Need need = (thread.tag & tag::small_stack) != 0 ? Need::vital : Need::optional;
      if (top == nullptr && !claim_memory(spare_stack_bytes, need)) return;
      char* fresh = map_stack(here);
      if (fresh == nullptr) return release_memory(top == nullptr ? spare_stack_bytes : 0);
      if (top != nullptr) munmap(top - spare_stack_bytes, spare_stack_bytes);
      top = fresh;
      has_no_lower_stack = top > here;
    });
  }
  return top;
}

}  // namespace

// The personality routine of shunt_run_on_stack. It asks the unwinder nothing, so that can be the program's.
extern "C" _Unwind_Reason_Code shunt_on_unwind(int /*version*/, _Unwind_Action actions) {
  if ((actions & _UA_CLEANUP_PHASE) != 0) {
    innermost_cleanup->on_jump->withdraw();
    clean_up(innermost_cleanup);
  }
  return _URC_CONTINUE_UNWIND;
}

void with_cleanup(Errand work, Errand cleanup) { run_and_clean_up(work, cleanup, nullptr); }

void in_shelter(ThreadState& thread, size_t stack_bytes, Errand work) {
  int cancel_state = 0;
  pthread_setcancelstate(PTHREAD_CANCEL_DISABLE, &cancel_state);
  char* top = spare_stack_for(thread, stack_bytes);
  if (top != nullptr) thread.uses_spare_stack = true;
  const Frame* frame = thread.innermost.load(std::memory_order_relaxed);
  const Host* outer_host = thread.host_in_use.load(std::memory_order_relaxed);
  bool has_returned = false;
  const auto sheltered = [&] {
    if (top != nullptr && frame != nullptr) {
      const Frame continued(Frame::continuing, *frame);
      work();
    } else {
      work();
    }
    has_returned = true;
  };
  const auto leave = [&] {
    if (top != nullptr) thread.uses_spare_stack = false;
    thread.host_in_use.store(outer_host, std::memory_order_release);
    if (!has_returned) {
      thread.innermost = nullptr;
      thread.is_parked = false;
      thread.context = thread.tag;
    }
    pthread_setcancelstate(cancel_state, nullptr);
  };
  run_and_clean_up(sheltered, leave, top);
}

}  // namespace shunt
