// Writing a file that the user named.
#pragma once

#include <cerrno>

#include "policy/store/output.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {

// As a report is written: whole or not at all, and through no planted link.
inline void save_as(const std::string& path, const Writer& writer) {
  std::fflush(stdout);  // the path may be /dev/stdout
  if (!write_output(path, writer)) throw Failure("cannot write {}: {}", path, why_not_written(errno));
}

}  // namespace shunt::tools
