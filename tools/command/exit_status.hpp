// What a `main` does around its work.
#pragma once

#include <cerrno>
#include <cstring>

#include "tools/command/failure.hpp"

namespace shunt::tools {

// The status that `work` returns. If it throws, or its output is lost, a line says so.
template <class Work>
int exit_status_of(const Work& work) try {
  const int status = work();
  if (std::fflush(stdout) != 0) throw Failure("cannot write the output: {}", std::strerror(errno));
  // A write that failed earlier leaves nothing to flush, and its cause is no longer known.
  if (std::ferror(stdout) != 0) throw Failure("cannot write the output");
  return status;
} catch (const UsageError& error) {
  complain(error.what());
  return usage_status;
} catch (const std::exception& error) {
  complain(error.what());
  return failure_status;
}

}  // namespace shunt::tools
