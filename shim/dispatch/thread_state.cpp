#include "shim/dispatch/thread_state.hpp"

#include <pthread.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include "backends/machine/cpu.hpp"
#include "backends/native/scratch.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/shelter.hpp"
#include "shim/engine/runtime.hpp"

namespace shunt {
namespace {

// 192 KB for each of the first threads, and 24 KB for the rest. Pages are touched only as they are used.
constexpr size_t many_slots = 1024, few_slots = 128;
constexpr int threads_with_many_slots = 16;

char* map_memory(size_t bytes) {
  void* memory = mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_STACK, -1, 0);
  return memory != MAP_FAILED ? static_cast<char*>(memory) : nullptr;
}

ThreadState* new_state() {
  static std::atomic<int> made{0};
  const size_t count = made++ < threads_with_many_slots ? many_slots : few_slots;
  // A slot of zeros matches no key, and has no calls.
  auto* slots = reinterpret_cast<Slot*>(map_memory(count * sizeof(Slot)));
  ThreadState* state = slots != nullptr ? thread_states.add(std::span(slots, count)) : nullptr;
  if (slots != nullptr && state == nullptr) munmap(slots, count * sizeof(Slot));
  return state;
}

// For the main thread, pthread_getattr_np would read /proc. The program's name lies at the top of its stack.
void find_stack(ThreadState& thread) {
  constexpr size_t unlimited_bytes = 1 << 30;
  const auto here = reinterpret_cast<uintptr_t>(__builtin_frame_address(0));
  rlimit limit{};
  getrlimit(RLIMIT_STACK, &limit);
  thread.stack_bytes = std::min<size_t>(limit.rlim_cur, unlimited_bytes);
  thread.stack_end = getauxval(AT_EXECFN) - thread.stack_bytes;
  pthread_attr_t attributes;
  if ((thread.id == getpid() && here - thread.stack_end <= thread.stack_bytes) ||
      pthread_getattr_np(pthread_self(), &attributes) != 0)
    return;
  void* end = nullptr;
  pthread_attr_getstack(&attributes, &end, &thread.stack_bytes);
  pthread_attr_destroy(&attributes);
  thread.stack_end = reinterpret_cast<uintptr_t>(end);
}

void release(void* state) {
  free_regions(*static_cast<ThreadState*>(state));
  native::Scratch::shed(runtime->cores());
  this_thread = nullptr;
  static_cast<ThreadState*>(state)->innermost = nullptr;
  static_cast<ThreadState*>(state)->in_plan = false;
  static_cast<ThreadState*>(state)->in_use = false;
}

// A key's destructor runs after those of thread_local objects, and again if a later one makes a call.
pthread_key_t exit_key;
bool has_exit_key = false;

}  // namespace

void prepare_thread_states() { has_exit_key = pthread_key_create(&exit_key, release) == 0; }

ThreadState* adopt_this_thread() noexcept {
  unnoticed([] {
    ThreadState* state =
        thread_states.find([](ThreadState& each) { return !each.in_use && !each.in_use.exchange(true); });
    if (state == nullptr) state = new_state();
    if (state == nullptr) return;
    identify(*state);
    find_stack(*state);
    state->context = state->tag = state->stack_bytes <= blas_stack_bytes ? tag::small_stack : 0;
    if (has_exit_key) pthread_setspecific(exit_key, state);
    this_thread = state;
  });
  return this_thread;
}

void identify(ThreadState& thread) noexcept {
  clockid_t clock = 0;
  pthread_getcpuclockid(pthread_self(), &clock);
  thread.cpu_clock = clock;
  thread.id = gettid();
}

}  // namespace shunt
