#include "policy/store/destination.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstring>
#include <utility>

#include "backends/system/clock.hpp"

namespace shunt {
namespace {

constexpr int most_links = 40;  // as in the kernel

// A writer holds a lock for about a millisecond. One that has been stopped must not hold up an exit for long,
// but a queue that moves is worth waiting in.
constexpr int64_t stuck_after_ns = 2'000'000'000, longest_queue_ns = 20'000'000'000;
// Hundreds that ask every millisecond would take the processor from the holder.
constexpr useconds_t first_pause_us = 1000, longest_pause_us = 100'000;

void close_quietly(int descriptor) {
  const int cause = errno;
  if (descriptor >= 0) close(descriptor);
  errno = cause;
}

int open_entry(int folder, const char* name, Destination::Folders folders) {
  const auto attempt = [&] { return openat(folder, name, O_PATH | O_NOFOLLOW | O_CLOEXEC); };
  const int entry = attempt();
  if (entry >= 0 || errno != ENOENT || folders == Destination::Folders::exist) return entry;
  return mkdirat(folder, name, 0777) == 0 || errno == EEXIST ? attempt() : -1;
}

// The kernel's own protection covers only the last name of a path.
class Walk {
 public:
  explicit Walk(Destination::Folders folders) : folders_(folders) {}
  Walk(const Walk&) = delete;
  ~Walk() { close_quietly(here_); }

  // -1 with errno set.
  int open_folder(std::string path) {
    rest_ = std::move(path);
    for (bool goes_on = enter(rest_.starts_with('/') ? "/" : "."); goes_on;) {
      const size_t start = rest_.find_first_not_of('/');
      if (start == std::string::npos) return std::exchange(here_, -1);
      const size_t end = rest_.find('/', start);
      const std::string name = rest_.substr(start, end - start);
      rest_.erase(0, end);
      goes_on = enter(name.c_str());
    }
    return -1;
  }

 private:
  bool enter(const char* name) {
    const int entry = open_entry(here_, name, folders_);
    struct stat status {};
    if (entry >= 0 && fstat(entry, &status) == 0 && S_ISDIR(status.st_mode)) {
      close_quietly(std::exchange(here_, entry));
      is_shared_ = (is_shared_ && name[0] != '/') || (status.st_mode & S_IWOTH) != 0;
      return true;
    }
    std::array<char, PATH_MAX> target{};
    const bool is_link = entry >= 0 && readlinkat(entry, "", target.data(), target.size() - 1) > 0;
    close_quietly(entry);
    if (entry < 0) return false;
    if (!is_link || ++links_ > most_links || (is_shared_ && is_planted(status))) {
      errno = is_link ? ELOOP : ENOTDIR;
      return false;
    }
    rest_.insert(0, target.data());
    return target[0] != '/' || enter("/");
  }

  Destination::Folders folders_;
  std::string rest_;
  int here_ = AT_FDCWD;
  int links_ = 0;
  bool is_shared_ = false;
};

int64_t last_change_ns(int folder) {
  struct stat status {};
  return fstat(folder, &status) == 0 ? status.st_mtim.tv_sec * 1'000'000'000 + status.st_mtim.tv_nsec : 0;
}

}  // namespace

Destination::Destination(const std::string& path, Folders folders) : name_(path.substr(path.rfind('/') + 1)) {
  folder_ = Walk(folders).open_folder(path.substr(0, path.size() - name_.size()));
  if (name_.empty()) name_ = ".";
}

Destination::~Destination() { close_quietly(folder_); }

File Destination::open(const std::string& name, int flags) const {
  return adopt(openat(folder_, name.c_str(), flags | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC, 0666),
               (flags & O_ACCMODE) == O_WRONLY ? "w" : "r");
}

bool Destination::lock(const File& file) const {
  const int descriptor = fileno(file.get());
  const int64_t start_ns = now_ns();
  int64_t moved_ns = start_ns, change_ns = 0;
  for (useconds_t pause_us = first_pause_us;
       flock(descriptor, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
       pause_us = std::min(2 * pause_us, longest_pause_us)) {
    const int64_t time_ns = now_ns();
    // Each holder renames a file in the folder.
    if (const int64_t last_ns = last_change_ns(folder_); std::exchange(change_ns, last_ns) != last_ns)
      moved_ns = time_ns;
    if (time_ns - moved_ns > stuck_after_ns || time_ns - start_ns > longest_queue_ns) {
      errno = EBUSY;
      return false;
    }
    // Those that came together do not come back together.
    usleep(pause_us / 2 + time_ns % (pause_us / 2));
  }
  return true;
}

File adopt(int descriptor, const char* mode) {
  if (descriptor >= 0 && descriptor <= STDERR_FILENO)
    close_quietly(std::exchange(descriptor, fcntl(descriptor, F_DUPFD_CLOEXEC, STDERR_FILENO + 1)));
  File file(descriptor >= 0 ? fdopen(descriptor, mode) : nullptr);
  if (!file) close_quietly(descriptor);
  return file;
}

bool is_planted(const struct stat& status) {
  return (S_ISLNK(status.st_mode) || S_ISFIFO(status.st_mode)) && status.st_uid != geteuid() &&
         status.st_uid != 0;
}

const char* why_not_written(int error) {
  return error == ELOOP   ? "a link on its path is another user's, or may not be followed"
         : error == EPIPE ? "nothing reads the pipe"
                          : strerrordesc_np(error);
}

}  // namespace shunt
