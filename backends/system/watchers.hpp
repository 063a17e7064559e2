// How a process tells each `shunt run` above it that a call was intercepted. Needs only libc.
// A watcher listens on two abstract sockets, which leave no file. A connection is the whole message.
#pragma once

#include <poll.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <unistd.h>

#include <array>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace shunt {

// Their names with commas, innermost first. Each starts with the id of the process that `shunt run` became.
inline constexpr const char* watchers_variable = "SHUNT_WATCHERS";

enum class News : char { call = 'c', end = 'e' };

// A socket for that news, on which `attach` has succeeded: `bind` or `connect`. Otherwise -1. The watcher's
// name ends at a comma.
inline int watcher_socket(const char* watcher, News news, int (*attach)(int, const sockaddr*, socklen_t)) {
  sockaddr_un address{.sun_family = AF_UNIX, .sun_path = {}};
  std::snprintf(address.sun_path + 1, sizeof address.sun_path - 1, "shunt-%c-%.*s", static_cast<char>(news),
                static_cast<int>(std::strcspn(watcher, ",")), watcher);
  const int descriptor = socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
  if (descriptor < 0 || attach(descriptor, reinterpret_cast<const sockaddr*>(&address), sizeof address) == 0)
    return descriptor;
  close(descriptor);
  return -1;
}

class Watchers {
 public:
  // As early as can be, since a program may clear its environment or write its title over it.
  void find() {
    const char* names = names_[0] == '\0' ? secure_getenv(watchers_variable) : nullptr;
    if (names != nullptr) std::strncpy(names_.data(), names, names_.size() - 1);
  }

  // Whether `shunt run` became this very process.
  bool include_own() const {
    return names_[0] != '\0' && std::strtol(names_.data(), nullptr, 10) == getpid();
  }

  void tell_of_call() {
    find();
    for (const char* name = names_.data(); *name != '\0'; name += std::strspn(name, ",")) {
      if (const int line = watcher_socket(name, News::call, ::connect); line >= 0) close(line);
      name += std::strcspn(name, ",");
    }
  }

  // Waits until this process's watcher has had its say, which so comes before the shell's prompt.
  void tell_of_end() const {
    constexpr int patience_ms = 1000;
    if (!include_own()) return;
    // What the program has printed goes first, as it would a moment later.
    if (ftrylockfile(stdout) == 0) fflush_unlocked(stdout), funlockfile(stdout);
    pollfd line{watcher_socket(names_.data(), News::end, ::connect), POLLIN, 0};
    if (line.fd < 0) return;
    poll(&line, 1, patience_ms);
    close(line.fd);
  }

 private:
  std::array<char, 256> names_{};
};

}  // namespace shunt
