// One attempt at something that uses the dynamic loader, shared by all threads.
#pragma once

#include <atomic>

#include "backends/system/clock.hpp"

namespace shunt {

// Unlike std::call_once, it gives up waiting: the waiter may be a constructor that holds the loader's lock.
class Once {
 public:
  // Runs `attempt` if nobody has, and says whether it succeeded. A wait that times out counts as a failure.
  template <class Attempt>
  bool run(Attempt attempt) {
    State expected = State::untried;
    if (state_ == State::untried && state_.compare_exchange_strong(expected, State::running)) {
      bool success = false;
      try {
        success = attempt();
      } catch (...) {
        success = false;
      }
      state_ = success ? State::succeeded : State::failed;
    } else if (!wait_until([&] { return state_ != State::running; }, patience_ns)) {
      expected = State::running;
      state_.compare_exchange_strong(expected, State::failed);
    }
    return succeeded();
  }

  bool succeeded() const { return state_.load(std::memory_order_acquire) == State::succeeded; }
  bool failed() const { return state_.load(std::memory_order_relaxed) == State::failed; }
  bool running() const { return state_.load(std::memory_order_relaxed) == State::running; }
  void fail() { state_ = State::failed; }

 private:
  enum class State : uint8_t { untried, running, succeeded, failed };
  static constexpr int64_t patience_ns = 5'000'000'000;  // MKL from a cold network disk takes seconds

  std::atomic<State> state_{State::untried};
};

}  // namespace shunt
