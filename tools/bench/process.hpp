// A contestant's worker process, seen from the benchmark.
#pragma once

#include <sys/types.h>

#include <string>

#include "tools/bench/contestant.hpp"

namespace shunt::tools {

// From the status of a process that failed, as `wait` gives it.
std::string describe_end(int status);

// The process is stopped between requests, since idle BLAS threads spin: OpenBLAS's for 130 ms.
class Process {
 public:
  // Throws a `Failure` if the contestant's libraries do not load.
  explicit Process(const Contestant& contestant);
  ~Process();
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;

  bool alive() const { return pid_ > 0; }

  // The worker's reply, or how it died.
  std::string ask(std::string_view request, std::string_view argument = {});

  // Lets the worker exit by itself, which is when Shunt writes its report. Says how it died, or nothing.
  std::string finish();

  // Known once it has ended.
  int64_t peak_bytes() const { return peak_bytes_; }

 private:
  std::string await_reply();
  int wait_for_change(int options);

  pid_t pid_ = 0;
  int socket_ = -1;
  int64_t peak_bytes_ = 0;
};

}  // namespace shunt::tools
