// Where the other parts of this installation are. The tree can be moved as a whole.
#pragma once

#include <filesystem>

#include "tools/command/failure.hpp"

namespace shunt::tools {

inline std::filesystem::path installation() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path();
}

// `relative` is a path under the prefix, such as "lib/libshunt.so".
inline std::filesystem::path installed_file(const char* relative) {
  auto path = installation() / relative;
  if (!exists(path)) {
    throw Failure("{} is missing: bin/shunt needs the rest of its installation beside it", path.string());
  }
  return path;
}

}  // namespace shunt::tools
