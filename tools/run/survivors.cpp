#include "tools/run/survivors.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "backends/system/file.hpp"
#include "backends/system/text.hpp"

namespace shunt::tools {
namespace {

// /proc/PID/stat. Fields are numbered as in proc(5), and are 0 once the process is gone.
class ProcessStat {
 public:
  explicit ProcessStat(const std::string& folder) : text_(read_start(folder + "/stat", 2048)) {}

  int64_t started_ticks() const { return field(22); }

  // The kernel sets the start of the code last, and shows 1 to those who may not see it.
  bool is_in_exec() const { return field(23) != 0 && field(26) == 0; }
  bool has_environment() const { return field(50) != field(51); }

 private:
  int64_t field(size_t number) const {
    // The second is a name, which may hold blanks.
    const auto rest = split_items(std::string_view(text_).substr(text_.rfind(')') + 1), ' ');
    return number - 3 < rest.size() ? leading_number(rest[number - 3]).value_or(0) : 0;
  }

  std::string text_;
};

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
  const ProcessStat process(folder);
  return process.is_in_exec() || process.has_environment() ? Survivors::unknown : Survivors::none;
}

}  // namespace

Survivors find_survivors(const std::string& mark, pid_t program) {
  // This one may have started a moment after the program did.
  const int64_t earliest_ticks = ProcessStat("/proc/self").started_ticks() - sysconf(_SC_CLK_TCK);
  Survivors found = Survivors::none;
  for (const auto& entry : std::filesystem::directory_iterator("/proc")) {
    const int64_t id = leading_number(entry.path().filename().string()).value_or(program);
    // Reading the environment of every process could hang on one that is stuck in the kernel.
    if (id != program && ProcessStat(entry.path()).started_ticks() >= earliest_ticks)
      found = std::max(found, as_survivor(entry.path(), mark));
  }
  return found;
}

}  // namespace shunt::tools
