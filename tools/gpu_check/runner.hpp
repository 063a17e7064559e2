// One contestant of the race, in a process of its own, so that no other holds the card or spins on a core.
#pragma once

#include <map>
#include <span>

#include "tools/gpu_check/options.hpp"
#include "tools/launch/environment.hpp"

namespace shunt::tools {

// Where the contestant's dgemm comes from. A library's may be Shunt's, if that is preloaded.
enum class Source : uint8_t { library, copy_and_call, nvblas };

struct Times {
  std::map<int, double> call_ns;  // by size
  std::string fault;              // why the rest is missing
};

// From the largest down, which also has `auto` start CUDA first, as a long program would have.
Times time_contestant(Source source, const Environment& environment, const CheckOptions& options);

// The first argument of that process, and its work with the others.
inline constexpr const char* runner_flag = "--as-contestant";
void run_contestant(std::span<char*> arguments);

}  // namespace shunt::tools
