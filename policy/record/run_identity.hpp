// What makes processes one run: they descend from one process that was started with the same SHUNT_REPORT.
#pragma once

#include <cstdint>
#include <string>

namespace shunt {

struct RunIdentity {
  std::string name;
  int64_t started_ns = 0;  // on the real-time clock, and never earlier than the truth
};

// To be called while the process's ancestors are still alive.
RunIdentity identify_run();

}  // namespace shunt
