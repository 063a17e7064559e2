// Keeps an exit apart from the opening of libraries on other threads. Needs only libc.
#pragma once

#include <unistd.h>

#include <atomic>
#include <cstdlib>

#include "backends/system/clock.hpp"

namespace shunt {

// An exit waits for those that are under way. After that, one is true only on the exit's own thread.
class Opening {
 public:
  // The newest handler runs first, and so before the loader's. A mere lookup adds one only if there is none.
  explicit Opening(bool is_lookup = false) {
    ++under_way_;
    is_heeded_ = (is_lookup && has_handler_) || std::atexit(wait_for_all) == 0;
    if (is_heeded_) has_handler_ = true;
    is_late_ = exiting_thread_ != 0 && exiting_thread_ != gettid();
  }
  Opening(const Opening&) = delete;
  ~Opening() { --under_way_; }

  explicit operator bool() const { return is_heeded_ && !is_late_; }
  bool is_late() const { return is_late_; }

  // For a thread that is late, and cannot do without. It returns if the exit seems to be waiting for it.
  static void wait_for_end() {
    wait_until([] { return false; }, exit_began_ns_ + patience_ns - now_ns());
  }

 private:
  static constexpr int64_t patience_ns = 2'000'000'000;

  // Not for ever: the exit may come from a constructor, which holds the loader's lock.
  static void wait_for_all() {
    if (exiting_thread_ == 0) exit_began_ns_ = now_ns();
    if (exiting_thread_.exchange(gettid()) == 0) wait_until([] { return under_way_ == 0; }, patience_ns);
  }

  static inline constinit std::atomic<int> under_way_{0};
  static inline constinit std::atomic<bool> has_handler_{false};
  static inline constinit std::atomic<pid_t> exiting_thread_{0};
  static inline constinit std::atomic<int64_t> exit_began_ns_{0};
  bool is_heeded_ = false, is_late_ = false;
};

}  // namespace shunt
