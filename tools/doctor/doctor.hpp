// `shunt doctor`: what Shunt finds on this machine, and whether it can intercept a program.
#pragma once

#include <optional>

#include "tools/launch/environment.hpp"

namespace shunt::tools {

struct DoctorOptions {
  Environment settings;
  std::optional<std::string> program;
};

// The exit status: 1 if something is broken, or the program cannot be intercepted.
int doctor(const DoctorOptions& options);

}  // namespace shunt::tools
