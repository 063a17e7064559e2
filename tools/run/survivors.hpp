// The descendants that outlive a program. Their parents are gone, so they are known by their environment.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <string>

namespace shunt::tools {

enum class Survivors : uint8_t {
  none,
  detached,  // none of them has this process's stderr
  unknown,   // a process is in the middle of an exec, and may be a stranger
  attached,  // one has
};

// Those other than `program` whose environment holds `mark`.
Survivors find_survivors(const std::string& mark, pid_t program);

}  // namespace shunt::tools
