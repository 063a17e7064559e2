#include "shim/dispatch/others.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cstdio>

#include "backends/machine/process_stat.hpp"
#include "backends/system/clock.hpp"

namespace shunt {
namespace {

// Such a call has at most 5 us of nominal work, but may meet denormal numbers and fresh pages.
constexpr int64_t longest_short_call_ns = 500'000;
// Callers use no fence. A store of theirs is visible far sooner than this.
constexpr int64_t settling_ns = 20'000;

}  // namespace

void mark_others() {
  any_other_thread([](ThreadState& each) { return each.marked_ns = now_ns(each.cpu_clock), false; });
}

bool has_worked(const ThreadState& thread, int64_t ns) {
  return now_ns(thread.cpu_clock) - thread.marked_ns >= ns;
}

// It takes no memory, since another handler of a fork may hold the allocator's locks.
bool is_runnable(const ThreadState& thread) {
  std::array<char, 64> text{};
  std::snprintf(text.data(), text.size(), "/proc/self/task/%d/stat", thread.id.load());
  const int file = open(text.data(), O_RDONLY | O_CLOEXEC);
  if (file < 0) return false;
  const ssize_t length = read(file, text.data(), text.size());
  close(file);
  const char state = length > 0 ? ProcessStat(std::string_view(text.data(), length)).state() : '\0';
  return state == 'R' || state == 'D';
}

bool wait_for_short_calls(int64_t patience_ns) {
  const int64_t settled_ns = now_ns() + settling_ns;
  mark_others();
  const auto may_be_in_one = [](ThreadState& each) {
    return !each.is_parked && !has_worked(each, longest_short_call_ns) && is_runnable(each);
  };
  // Twice, since one that has left may just have woken another, which slept on the host's lock.
  return wait_until(
      [&] {
        return now_ns() > settled_ns && !any_other_thread(may_be_in_one) && !any_other_thread(may_be_in_one);
      },
      patience_ns);
}

}  // namespace shunt
