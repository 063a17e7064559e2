#include "policy/record/report_target.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "backends/machine/job.hpp"
#include "backends/system/file.hpp"
#include "backends/system/log.hpp"
#include "backends/system/write_signals.hpp"
#include "policy/settings/paths.hpp"
#include "policy/store/output.hpp"

namespace shunt {
namespace {

void print_table(const Report& report) {
  const std::string table = format_table(report, default_table_rows);
  // After what the program has printed so far, where both go to one place.
  if (ftrylockfile(stdout) == 0) {
    fflush_unlocked(stdout);
    funlockfile(stdout);
  }
  const WithoutWriteSignals without_signals;
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, table.data(), table.size());
}

std::string with_pid(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  const size_t dot = path.rfind('.');
  const size_t end = dot != std::string::npos && dot > name ? dot : path.size();
  return path.substr(0, end) + "." + std::to_string(getpid()) + path.substr(end);
}

struct HeldFile {
  File file;  // null for a link
  bool is_busy = false;
};

// Locks whatever file has the place, making an empty one if there is none.
HeldFile hold(const Destination& place) {
  while (true) {
    File file = place.open(place.name(), O_RDWR | O_CREAT);
    if (!file || !place.lock(file)) return {nullptr, file != nullptr};
    struct stat held {};
    struct stat named {};
    // Whoever held the lock may have replaced the file.
    if (fstat(fileno(file.get()), &held) != 0 ||
        fstatat(place.folder(), place.name().c_str(), &named, AT_SYMLINK_NOFOLLOW) != 0 ||
        held.st_ino == named.st_ino)
      return {std::move(file)};
  }
}

bool belongs_to_run(std::FILE* file, const RunIdentity& run) {
  struct stat status {};
  if (fstat(fileno(file), &status) != 0 || status.st_size == 0) return false;
  if (status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec > run.started_ns) return true;
  std::array<char, 128> head{};
  return std::fgets(head.data(), head.size(), file) != nullptr &&
         std::strstr(head.data(), (R"("run":")" + run.name + '"').c_str()) != nullptr;
}

}  // namespace

ReportTarget::ReportTarget(const std::string& setting) : first_pid_(getpid()) {
  if (setting == "stderr") return;
  pattern_ = absolute_report_path(setting);
  run_ = identify_run();
}

std::string ReportTarget::path() const {
  std::string path;
  bool has_pid = false;
  for (size_t i = 0; i < pattern_.size(); ++i) {
    const bool escaped = pattern_[i] == '%';
    if (escaped) ++i;
    if (!escaped || pattern_[i] == '%') {
      path += pattern_[i];
    } else {
      has_pid = has_pid || pattern_[i] == 'p';
      path += std::to_string(pattern_[i] == 'p' ? getpid() : mpi_place().rank);
    }
  }
  // A forked child leaves the path to its parent, which has made calls too.
  return getpid() == first_pid_ || has_pid || is_stream(path) ? path : with_pid(path);
}

bool ReportTarget::takes_snapshots() const { return !pattern_.empty() && !is_stream(path()); }

bool ReportTarget::store(const Report& report) {
  const bool has_claim = claimant_ == getpid();
  std::string destination = has_claim ? claimed_path_ : path();
  const Writer writer = [&](std::FILE* file) { return write_json(report, file); };
  // What has become a pipe since the start gets no snapshot.
  if (is_stream(destination)) return !report.is_snapshot && write_stream(destination, writer);
  const Destination place(destination);
  if (!place) return false;
  Draft draft(place, std::to_string(getpid()));
  if (!draft.write(writer)) return false;
  if (has_claim || !draft.take_if_free()) {
    const HeldFile held = has_claim ? HeldFile{} : hold(place);
    const bool is_taken = held.is_busy || (held.file && belongs_to_run(held.file.get(), run_));
    if (is_taken) destination = with_pid(destination);
    if (!draft.replace(is_taken ? with_pid(place.name()) : place.name())) return false;
  }
  claimed_path_ = destination;
  claimant_ = getpid();
  return true;
}

void ReportTarget::sign(Report& report) const {
  report.run = run_.name;
  report.program = program_invocation_short_name;
  report.pid = getpid();
  if (const MpiPlace place = mpi_place(); place.launched) report.rank = place.rank;
}

void ReportTarget::publish(Report report) {
  sign(report);
  if (!pattern_.empty()) {
    if (store(report)) return;
    const char* cause = why_not_written(errno);
    log(LogLevel::error, "cannot write the report to %s (SHUNT_REPORT): %s", path().c_str(), cause);
  }
  print_table(report);
}

void ReportTarget::store_snapshot(Report report) {
  sign(report);
  report.is_snapshot = true;
  if (!store(report))
    log(LogLevel::info, "cannot write a snapshot of the report: %s", why_not_written(errno));
}

}  // namespace shunt
