// For work that holds the loader's locks or Shunt's, or has a file half written. A signal handler that jumps
// or exits, or a cancellation, would leave them so.
#pragma once

#include <csignal>

#include "backends/system/uncancelled.hpp"

namespace shunt {

// While one lives, signals for its thread have to wait.
class Uninterrupted {
 public:
  Uninterrupted() {
    sigset_t all;
    sigfillset(&all);
    pthread_sigmask(SIG_BLOCK, &all, &mask_);
  }
  Uninterrupted(const Uninterrupted&) = delete;
  ~Uninterrupted() { pthread_sigmask(SIG_SETMASK, &mask_, nullptr); }

 private:
  Uncancelled uncancelled_;
  sigset_t mask_{};
};

}  // namespace shunt
