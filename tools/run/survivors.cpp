#include "tools/run/survivors.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "backends/machine/process_stat.hpp"
#include "backends/system/file.hpp"
#include "backends/system/text.hpp"

namespace shunt::tools {
namespace {

// Empty once the process is gone.
std::string stat_text(const std::string& folder) { return read_start(folder + "/stat", 2048); }

int64_t started_ticks(const std::string& folder) { return ProcessStat(stat_text(folder)).started_ticks(); }

// Whether it is in an exec, or has come out of one since its environment was found empty.
bool may_have_environment(const std::string& folder) {
  constexpr int virtual_bytes = 23, code_start = 26, environment_start = 50, environment_end = 51;
  const std::string text = stat_text(folder);
  const ProcessStat process(text);
  // The kernel sets the start of the code last, and shows 1 to those who may not see it.
  return (process.field(virtual_bytes) != 0 && process.field(code_start) == 0) ||
         process.field(environment_start) != process.field(environment_end);
}

bool shares_stderr(const std::string& folder) {
  struct stat own {};
  fstat(STDERR_FILENO, &own);
  return std::ranges::any_of(std::array{"/fd/1", "/fd/2"}, [&](const char* stream) {
    struct stat other {};
    return stat((folder + stream).c_str(), &other) == 0 && other.st_dev == own.st_dev &&
           other.st_ino == own.st_ino;
  });
}

Survivors as_survivor(const std::string& folder, const std::string& mark) {
  // Asked first, since a process that is ending loses its environment before its files.
  const bool is_attached = shares_stderr(folder);
  const std::ifstream file(folder + "/environ");
  std::ostringstream environment;
  environment << file.rdbuf();
  if (environment.view().find(mark) != std::string_view::npos)
    return is_attached ? Survivors::attached : Survivors::detached;
  if (!file.is_open() || !environment.view().empty()) return Survivors::none;
  return may_have_environment(folder) ? Survivors::unknown : Survivors::none;
}

}  // namespace

Survivors find_survivors(const std::string& mark, pid_t program) {
  // This one may have started a moment after the program did.
  const int64_t earliest_ticks = started_ticks("/proc/self") - sysconf(_SC_CLK_TCK);
  Survivors found = Survivors::none;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const int64_t id = leading_number(entry.path().filename().string()).value_or(program);
    // Reading the environment of every process could hang on one that is stuck in the kernel.
    if (id != program && started_ticks(entry.path()) >= earliest_ticks)
      found = std::max(found, as_survivor(entry.path(), mark));
  }
  return found;
}

}  // namespace shunt::tools
