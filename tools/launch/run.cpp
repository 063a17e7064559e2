#include "tools/launch/run.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "tools/command/failure.hpp"

namespace shunt::tools {

int run(const Environment& flags, char** program) {
  constexpr int not_found_status = 127;
  constexpr int not_executable_status = 126;
  Environment settings = shunt_settings(flags);
  settings.try_emplace("SHUNT_REPORT", "stderr");
  export_variables(settings);
  export_variables(shunt_preload());

  execvp(program[0], program);
  const int error = errno;
  const bool is_path = std::strchr(program[0], '/') != nullptr;
  const char* cause = std::strerror(error);
  if (error == ENOENT && !is_path) cause = "it is not in PATH";
  if (error == ENOENT && is_path && access(program[0], F_OK) == 0) cause = "its interpreter is missing";
  complain(fmt::format("cannot run \"{}\": {}", program[0], cause));
  return error == ENOENT ? not_found_status : not_executable_status;
}

}  // namespace shunt::tools
