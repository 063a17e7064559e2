// Whether a program's calls can be intercepted, and if not, why and what to do.
#pragma once

#include <optional>

#include "tools/doctor/hosts.hpp"
#include "tools/doctor/program.hpp"

namespace shunt::tools {

struct Prospects {
  enum class Chance : uint8_t { yes, maybe, partly, no };

  struct Finding {
    const char* label;
    std::string text;
  };

  std::vector<Finding> findings;
  Chance chance = Chance::no;
  std::string reason, advice;
  std::optional<HostFacts> host;  // the first BLAS that it calls
};

// The program is not run. The libraries that it would call for its BLAS are loaded, to ask them.
Prospects prospects_of(const Program& program);

}  // namespace shunt::tools
