// `shunt bench --overhead`: what Shunt costs where it gains nothing.
#pragma once

#include "tools/bench/race.hpp"

namespace shunt::tools {

// Measures what is added to a forwarded call, to a process's start and to peak memory.
void print_overhead(const Contestant& host, const Environment& settings, Pace pace);

}  // namespace shunt::tools
