#include "policy/store/output.hpp"

#include <fcntl.h>
#include <unistd.h>

#include <cerrno>

#include "backends/system/clock.hpp"
#include "backends/system/write_signals.hpp"

namespace shunt {
namespace {

constexpr int64_t reader_patience_ns = 2'000'000'000;

bool write_to(File file, const Writer& writer) {
  const WithoutWriteSignals without_signals;
  // It is closed, and so flushed, while the signals are held.
  File open = std::move(file);
  return open && writer(open.get()) && std::fclose(open.release()) == 0;
}

// These lead to a file that the process has open, whoever owns it.
bool names_a_descriptor(const std::string& path) {
  return path.starts_with("/dev/std") || path.starts_with("/dev/fd/") || path.starts_with("/proc/");
}

// The flags that open a stream which is not planted, or -1.
int flags_for_stream(const Destination& place) {
  struct stat entry {};
  struct stat target {};
  const char* name = place.name().c_str();
  if (!place || fstatat(place.folder(), name, &entry, AT_SYMLINK_NOFOLLOW) != 0 ||
      fstatat(place.folder(), name, &target, 0) != 0)
    return -1;
  if (S_ISLNK(entry.st_mode) && S_ISDIR(target.st_mode)) return -1;
  if (is_planted(entry) || S_ISREG(entry.st_mode) || S_ISREG(target.st_mode)) return -1;
  return S_ISLNK(entry.st_mode) ? 0 : O_NOFOLLOW;
}

File open_stream(int folder, const std::string& name, int flags) {
  int descriptor = -1;
  const auto is_settled = [&] {
    descriptor = openat(folder, name.c_str(), flags | O_WRONLY | O_NONBLOCK | O_NOCTTY | O_CLOEXEC);
    struct stat status {};
    return descriptor >= 0 || errno != ENXIO || fstatat(folder, name.c_str(), &status, 0) != 0 ||
           !S_ISFIFO(status.st_mode);
  };
  if (!wait_until(is_settled, reader_patience_ns)) errno = EPIPE;
  // A slow reader is waited for.
  if (descriptor >= 0) fcntl(descriptor, F_SETFL, O_APPEND);
  return adopt(descriptor, "w");
}

}  // namespace

Writer writer_of(std::string_view content) {
  return [content](std::FILE* file) {
    return std::fwrite(content.data(), 1, content.size(), file) == content.size();
  };
}

Draft::~Draft() {
  const int cause = errno;
  if (!is_renamed_) unlinkat(place_.folder(), name_.c_str(), 0);
  errno = cause;
}

bool Draft::write(const Writer& writer) const {
  // In a container, the run that was killed while writing had the same process id.
  unlinkat(place_.folder(), name_.c_str(), 0);
  return write_to(place_.open(name_, O_WRONLY | O_CREAT | O_EXCL), writer);
}

bool Draft::take_if_free() const {
  return linkat(place_.folder(), name_.c_str(), place_.folder(), place_.name().c_str(), 0) == 0;
}

bool Draft::replace(const std::string& name) {
  return is_renamed_ = renameat(place_.folder(), name_.c_str(), place_.folder(), name.c_str()) == 0;
}

bool replace_file(const Destination& place, const Writer& writer) {
  if (!place) return false;
  // Machines that share the folder may use the same process id.
  Draft draft(place, std::to_string(getpid()) + "-" + std::to_string(now_ns()));
  return draft.write(writer) && draft.replace(place.name());
}

bool is_stream(const std::string& path) {
  return names_a_descriptor(path) || flags_for_stream(Destination(path)) >= 0;
}

bool write_stream(const std::string& path, const Writer& writer) {
  if (names_a_descriptor(path)) return write_to(open_stream(AT_FDCWD, path, 0), writer);
  const Destination place(path);
  const int flags = flags_for_stream(place);
  errno = ELOOP;
  return flags >= 0 && write_to(open_stream(place.folder(), place.name(), flags), writer);
}

bool write_output(const std::string& path, const Writer& writer) {
  return is_stream(path) ? write_stream(path, writer) : replace_file(Destination(path), writer);
}

}  // namespace shunt
