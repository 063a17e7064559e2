// `shunt bench --programs`: races whole programs, with and without Shunt.
#pragma once

#include "tools/bench/bench.hpp"

namespace shunt::tools::programs {

// Returns the exit status.
int race_programs(const BenchOptions& options);

}  // namespace shunt::tools::programs
