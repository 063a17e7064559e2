#include "tools/run/watch.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include <filesystem>
#include <utility>

#include "backends/system/clock.hpp"
#include "backends/system/watchers.hpp"
#include "tools/command/failure.hpp"
#include "tools/launch/environment.hpp"
#include "tools/run/survivors.hpp"

namespace shunt::tools {
namespace {

struct Watch {
  std::string name;
  pid_t program;
  int call, end;  // listening sockets
  int exit;       // the program's pidfd
};

// Whether one of them has something to tell within that time, or ever if it is negative.
bool await_any(std::initializer_list<int> descriptors, int timeout_ms) {
  std::vector<pollfd> events;
  for (const int descriptor : descriptors) events.push_back({descriptor, POLLIN, 0});
  // No signal has a handler here, so none can interrupt it.
  return poll(events.data(), events.size(), timeout_ms) != 0;
}

// Whether the program and all that it started have ended without a call. It gives up on descendants that have
// let go of stderr, as daemons do: whoever reads that must not be kept waiting.
bool ends_without_call(const Watch& watch) {
  await_any({watch.call, watch.end, watch.exit}, -1);
  constexpr int longest_pause_ms = 200;
  bool holds_program = true;
  for (int pause_ms = 0; !await_any({watch.call}, pause_ms);
       pause_ms = std::min(2 * pause_ms + 1, longest_pause_ms)) {
    const Survivors survivors = find_survivors(watch.name, watch.program);
    if (survivors == Survivors::none) return !await_any({watch.call}, 0);
    if (survivors == Survivors::detached) return false;
    // The program need not wait for them.
    if (survivors == Survivors::attached && std::exchange(holds_program, false)) close(watch.end);
  }
  return false;
}

void close_all_but(std::initializer_list<int> kept) {
  std::vector<int> all;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd"))
    all.push_back(std::stoi(entry.path().filename()));
  for (const int descriptor : all) {
    if (std::ranges::count(kept, descriptor) == 0) close(descriptor);
  }
}

[[noreturn]] void be_watcher(const Watch& watch, const std::function<std::string()>& message) try {
  prctl(PR_SET_NAME, "shunt-watcher");
  close_all_but({STDERR_FILENO, watch.call, watch.end, watch.exit});
  const std::string line = message();
  std::filesystem::current_path("/");
  if (ends_without_call(watch)) complain(line);
  _exit(0);
} catch (const std::exception&) {
  _exit(failure_status);
}

// A child that is cloned with no signal sends no SIGCHLD, and a plain `wait` does not see it. An orphan would
// come back as a plain child to a container's first process or a subreaper, so those keep that first one.
void spawn_watcher(const Watch& watch, const std::function<std::string()>& message) {
  int is_subreaper = 0;
  prctl(PR_GET_CHILD_SUBREAPER, &is_subreaper);
  const bool adopts_orphans = getpid() == 1 || is_subreaper != 0;
  const auto child = static_cast<pid_t>(syscall(SYS_clone, 0, nullptr, nullptr, nullptr, nullptr));
  if (child == 0) {
    setsid();
    if (adopts_orphans || fork() == 0) be_watcher(watch, message);
    _exit(0);
  }
  if (child > 0 && !adopts_orphans) waitpid(child, nullptr, __WALL);
}

int listen_for(News news, const std::string& name) {
  const int descriptor = watcher_socket(name.c_str(), news, ::bind);
  if (descriptor >= 0) listen(descriptor, 1);
  return descriptor;
}

}  // namespace

void start_watcher(const std::function<std::string()>& message) {
  if (fcntl(STDERR_FILENO, F_GETFD) < 0) return;
  const std::string name = fmt::format("{}-{:x}", getpid(), now_ns());
  const Watch watch{name, getpid(), listen_for(News::call, name), listen_for(News::end, name),
                    static_cast<int>(syscall(SYS_pidfd_open, getpid(), 0))};
  if (std::min({watch.call, watch.end, watch.exit}) >= 0) {
    spawn_watcher(watch, message);
    const std::string outer = inherited(watchers_variable);
    export_variables({{watchers_variable, outer.empty() ? name : name + "," + outer}});
  }
  for (const int descriptor : {watch.call, watch.end, watch.exit}) close(descriptor);
}

void dismiss_watcher() {
  Watchers watchers;
  watchers.find();
  if (watchers.include_own())
    close(watcher_socket(inherited(watchers_variable).c_str(), News::call, ::connect));
}

}  // namespace shunt::tools
