// Runs a command to its end, and measures it with all of its descendants.
#pragma once

#include <csignal>
#include <filesystem>
#include <string>
#include <vector>

#include "tools/launch/environment.hpp"

namespace shunt::tools::programs {

// While one lives, a signal that would end this process waits for it, so that there is time to clear up.
class HeldSignals {
 public:
  HeldSignals();
  ~HeldSignals() { sigprocmask(SIG_SETMASK, &before_, nullptr); }
  HeldSignals(const HeldSignals&) = delete;
  HeldSignals& operator=(const HeldSignals&) = delete;

  // Until a child has changed or the time is up, and then false; true once such a signal has come.
  bool wait(int64_t timeout_ns) const;

  const sigset_t& before() const { return before_; }

 private:
  sigset_t held_{}, before_{};
};

struct Child {
  std::vector<std::string> command;
  Environment environment;
  std::filesystem::path folder;  // it runs in `work` below this, and its streams are kept beside that
  int timeout_s = 0;
};

struct Ending {
  std::string fault;   // empty if it exited with 0
  std::string output;  // the end of its stdout
  double wall_ns = 0, cpu_ns = 0;
  double peak_bytes = 0;  // of the largest process
};

// What is left of its process group is killed. After an interrupt, it throws a `Failure`.
Ending run_child(const Child& child, const HeldSignals& signals);

}  // namespace shunt::tools::programs
