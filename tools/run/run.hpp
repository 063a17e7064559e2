// `shunt run`: becomes the program, with Shunt preloaded.
#pragma once

#include "tools/launch/environment.hpp"

namespace shunt::tools {

// `program` is its null-terminated argument list. Returns only if it cannot start, with a shell's status.
int run(const Environment& flags, char** program);

}  // namespace shunt::tools
