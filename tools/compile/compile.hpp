// `shunt cc`, `shunt c++` and `shunt fc`: the compiler with the plugin, and libshunt.so for what it links.
#pragma once

#include "tools/compile/compiler.hpp"

namespace shunt::tools {

// Becomes the compiler if the command line names one, as `shunt cc` or as `shunt-cc`. Otherwise returns.
void compile_if_asked(int argc, char** argv);

}  // namespace shunt::tools
