// A write to a pipe without a reader, or past RLIMIT_FSIZE, raises a signal that ends the process. Needs only
// libc, so the fronts use it too.
#pragma once

#include <csignal>
#include <ctime>
#include <initializer_list>

#include "backends/system/kept_errno.hpp"
#include "backends/system/uncancelled.hpp"

namespace shunt {

// While one lives, such writes of its thread only fail.
class WithoutWriteSignals {
 public:
  WithoutWriteSignals() {
    sigset_t pending;
    sigemptyset(&held_);
    sigpending(&pending);
    // One that is pending is blocked already, and is the program's.
    for (const int signal : {SIGPIPE, SIGXFSZ}) {
      if (sigismember(&pending, signal) == 0) sigaddset(&held_, signal);
    }
    pthread_sigmask(SIG_BLOCK, &held_, &mask_);
  }
  WithoutWriteSignals(const WithoutWriteSignals&) = delete;
  ~WithoutWriteSignals() {
    const KeptErrno kept;
    const timespec no_wait{};
    while (sigtimedwait(&held_, nullptr, &no_wait) > 0) {
    }
    pthread_sigmask(SIG_SETMASK, &mask_, nullptr);
  }

 private:
  Uncancelled uncancelled_;  // a write is a point of cancellation, and so is the wait above
  sigset_t held_{}, mask_{};
};

}  // namespace shunt
