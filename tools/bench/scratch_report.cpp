#include "tools/bench/scratch_report.hpp"

#include <unistd.h>

#include <array>
#include <climits>
#include <csignal>

#include "backends/machine/job.hpp"
#include "policy/settings/paths.hpp"
#include "tools/command/output.hpp"
#include "tools/report/read.hpp"

namespace shunt::tools {
namespace {

// For the signal handler. The folder is empty until Shunt's process exits.
std::array<char, PATH_MAX> folder{};

void remove_folder_and_die(int signal) {
  rmdir(folder.data());
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

// `pattern` is a valid SHUNT_REPORT.
std::string expand(const std::string& pattern, int64_t pid) {
  std::string path;
  for (size_t i = 0; i < pattern.size(); ++i) {
    const char code = pattern[i] == '%' ? pattern[++i] : '\0';
    if (code == 'p' || code == 'r') {
      path += std::to_string(code == 'p' ? pid : mpi_place().rank);
    } else {
      path += pattern[i];
    }
  }
  return path;
}

}  // namespace

ScratchReport::ScratchReport() {
  std::snprintf(folder.data(), folder.size(), "%s", folder_.path().c_str());
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    if (std::signal(signal, remove_folder_and_die) == SIG_IGN) std::signal(signal, SIG_IGN);
  }
}

std::string ScratchReport::setting() const { return literal_report_path(file_.string()); }

bool ScratchReport::written() const { return exists(file_); }

Report ScratchReport::read() const { return read_report(file_); }

void ScratchReport::deliver(const std::string& destination) const {
  const Report report = read();
  if (destination == "stderr") {
    std::fflush(stdout);
    std::fputs(format_table(report, default_table_rows).c_str(), stderr);
    return;
  }
  save_as(expand(destination, report.pid), [&](std::FILE* file) { return write_json(report, file); });
}

}  // namespace shunt::tools
