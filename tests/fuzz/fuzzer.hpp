// What the fuzzer's targets share. A target may throw a `Failure`, which is how a parser refuses its input.
#pragma once

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <string_view>

namespace shunt::fuzz {

using Targets = std::map<std::string_view, void (*)(std::string_view input)>;

Targets library_targets();
Targets command_targets();
Targets process_targets();

// Of this run's own.
const std::string& scratch_folder();

// Writes a file below it, and returns its path.
std::string file_with(std::string_view content, const std::string& name = "input");

inline void require(bool holds, const char* claim) {
  if (holds) return;
  std::fprintf(stderr, "not so: %s\n", claim);
  std::abort();
}

}  // namespace shunt::fuzz
