#include "backends/gpu/module/exit_gate.hpp"

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "backends/gpu/trouble.hpp"
#include "backends/system/clock.hpp"

namespace shunt::gpu {
namespace {

// A tiled call leaves at its next copy. A factorisation can take longer, or the exiting thread be inside.
constexpr int64_t patience_ns = 5'000'000'000;

std::atomic<bool> closed{false};
std::atomic<int> inside{0};
std::atomic<pid_t> process{0};  // a child of a fork has none of the threads that were inside

[[noreturn]] void refuse() {
  throw Trouble{failure(Fault::other, "CUDA has shut down", "the process is exiting")};
}

}  // namespace

void close_gate_at_exit() {
  process = getpid();
  std::atexit([] {
    if (!closed.exchange(true) && process == getpid()) wait_until([] { return inside == 0; }, patience_ns);
  });
}

void require_open_gate() {
  if (closed) refuse();
}

void enter_gate() {
  ++inside;
  if (!closed) return;
  leave_gate();
  refuse();
}

void leave_gate() { --inside; }

}  // namespace shunt::gpu
