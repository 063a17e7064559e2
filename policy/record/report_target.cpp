#include "policy/record/report_target.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <climits>
#include <cstdlib>
#include <cstring>

#include "backends/machine/job.hpp"
#include "backends/system/file.hpp"
#include "backends/system/log.hpp"

namespace shunt {
namespace {

void print_table(const Report& report) {
  const std::string table = format_table(report, default_table_rows);
  // After what the program has printed so far, where both go to one place.
  if (ftrylockfile(stdout) == 0) {
    fflush_unlocked(stdout);
    funlockfile(stdout);
  }
  [[maybe_unused]] const ssize_t written = write(STDERR_FILENO, table.data(), table.size());
}

std::string with_pid(const std::string& path) {
  const size_t name = path.rfind('/') + 1;
  const size_t dot = path.rfind('.');
  const size_t end = dot != std::string::npos && dot > name ? dot : path.size();
  return path.substr(0, end) + "." + std::to_string(getpid()) + path.substr(end);
}

// Readers see the old file or the new one, never a part, and a link at the path is not followed.
class Draft {
 public:
  explicit Draft(const std::string& near) : path_(near + "." + std::to_string(getpid()) + ".part") {}
  Draft(const Draft&) = delete;
  ~Draft() {
    const int cause = errno;
    if (!is_renamed_) unlink(path_.c_str());
    errno = cause;
  }

  bool write(const Report& report) const {
    // In a container, the run that was killed while writing had the same process id.
    unlink(path_.c_str());
    const File file(std::fopen(path_.c_str(), "wxe"));
    return file && write_json(report, file.get());
  }

  bool replace(const std::string& path) {
    return is_renamed_ = std::rename(path_.c_str(), path.c_str()) == 0;
  }

 private:
  std::string path_;
  bool is_renamed_ = false;
};

// Such as /dev/stdout or a named pipe, which cannot be replaced.
bool is_stream(const std::string& path) {
  struct stat status {};
  if (stat(path.c_str(), &status) != 0) return false;
  return !S_ISREG(status.st_mode) || path.starts_with("/dev/std") || path.starts_with("/dev/fd/") ||
         path.starts_with("/proc/");
}

// Locks whatever file has the path, making an empty one if there is none. Null for a link.
File lock_path(const std::string& path) {
  while (true) {
    const int descriptor = open(path.c_str(), O_RDWR | O_CREAT | O_NOFOLLOW | O_CLOEXEC, 0666);
    File file(descriptor >= 0 ? fdopen(descriptor, "r") : nullptr);
    struct stat held {};
    struct stat named {};
    if (!file || flock(descriptor, LOCK_EX) != 0 || fstat(descriptor, &held) != 0) return file;
    // Whoever held the lock may have replaced the file.
    if (lstat(path.c_str(), &named) != 0 || held.st_ino == named.st_ino) return file;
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
  pattern_ = setting;
  run_ = identify_run();
  std::array<char, PATH_MAX> folder{};
  if (!setting.starts_with('/') && getcwd(folder.data(), folder.size()) != nullptr) {
    folder_ = std::string(folder.data()) + "/";
  }
}

std::string ReportTarget::path() const {
  std::string path = folder_;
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
  if (is_stream(destination)) {
    const File file(std::fopen(destination.c_str(), "ae"));
    return file && write_json(report, file.get());
  }
  Draft draft(destination);
  if (!draft.write(report)) return false;
  const File lock = has_claim ? nullptr : lock_path(destination);
  if (lock && belongs_to_run(lock.get(), run_)) destination = with_pid(destination);
  if (!draft.replace(destination)) return false;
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
    const char* cause = strerrordesc_np(errno);
    log(LogLevel::error, "cannot write the report to %s (SHUNT_REPORT): %s", path().c_str(), cause);
  }
  print_table(report);
}

void ReportTarget::store_snapshot(Report report) {
  sign(report);
  report.is_snapshot = true;
  if (!store(report))
    log(LogLevel::info, "cannot write a snapshot of the report: %s", strerrordesc_np(errno));
}

}  // namespace shunt
