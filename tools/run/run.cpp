#include "tools/run/run.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstring>

#include "tools/command/failure.hpp"
#include "tools/launch/in_force.hpp"
#include "tools/run/silence.hpp"
#include "tools/run/watch.hpp"

namespace shunt::tools {
namespace {

void watch_for_silence(const std::string& program) {
  if (const std::string line = foreseen_silence(program); !line.empty()) return complain(line);
  start_watcher([&] { return explained_silence(program); });
}

}  // namespace

int run(const Environment& flags, char** program) {
  constexpr int not_found_status = 127;
  constexpr int not_executable_status = 126;
  Environment settings = shunt_settings(flags);
  settings.try_emplace("SHUNT_REPORT", "stderr");
  export_variables(settings);
  export_variables(shunt_preload());
  // That of a `shunt run shunt run`.
  dismiss_watcher();
  if (settings_in_force().log >= LogLevel::warn) watch_for_silence(program[0]);

  execvp(program[0], program);
  const int error = errno;
  dismiss_watcher();
  const bool is_path = std::strchr(program[0], '/') != nullptr;
  const char* cause = std::strerror(error);
  if (error == ENOENT && !is_path) cause = "it is not in PATH";
  if (error == ENOENT && is_path && access(program[0], F_OK) == 0) cause = "its interpreter is missing";
  complain(fmt::format("cannot run \"{}\": {}", program[0], cause));
  return error == ENOENT ? not_found_status : not_executable_status;
}

}  // namespace shunt::tools
