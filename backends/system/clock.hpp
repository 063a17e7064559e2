// The monotonic clock.
#pragma once

#include <cstdint>
#include <ctime>

namespace shunt {

inline int64_t now_ns(clockid_t clock = CLOCK_MONOTONIC) {
  timespec time{};
  clock_gettime(clock, &time);
  return time.tv_sec * 1'000'000'000 + time.tv_nsec;
}

// Polls `done` until it holds or the time is up, and says which. For rare waits that could deadlock.
template <class Condition>
bool wait_until(Condition done, int64_t timeout_ns) {
  const int64_t deadline_ns = now_ns() + timeout_ns;
  const timespec pause{0, 50'000};
  while (!done()) {
    if (now_ns() > deadline_ns) return false;
    nanosleep(&pause, nullptr);
  }
  return true;
}

}  // namespace shunt
