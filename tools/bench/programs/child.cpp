#include "tools/bench/programs/child.hpp"

#include <fcntl.h>
#include <malloc.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <fstream>
#include <optional>
#include <utility>

#include "backends/system/clock.hpp"
#include "backends/system/text.hpp"
#include "tools/bench/process.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools::programs {
namespace {

namespace fs = std::filesystem;

constexpr int64_t second_ns = 1'000'000'000;
// Between SIGTERM and SIGKILL. An MPI launcher takes two seconds to end its ranks, which have groups of their
// own.
constexpr int64_t grace_ns = 5 * second_ns;
constexpr size_t most_output_bytes = 16 << 20, most_complaint_bytes = 200;

std::string end_of(const fs::path& path, size_t most_bytes) {
  const size_t size = file_size(path);
  std::string text(std::min(size, most_bytes), '\0');
  std::ifstream(path)
      .seekg(static_cast<std::streamoff>(size - text.size()))
      .read(text.data(), std::ssize(text));
  return text;
}

// Such as ": No such file", or empty.
std::string last_words(const fs::path& path) {
  const std::string text = end_of(path, most_complaint_bytes);
  const std::vector<std::string_view> lines = split_items(text, '\n');
  return lines.empty() ? "" : fmt::format(": {}", lines.back());
}

bool redirect(int stream, const fs::path& path) {
  const int file = open(path.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, S_IRUSR | S_IWUSR);
  return file >= 0 && dup2(file, stream) == stream;
}

[[noreturn]] void become(const Child& child, const HeldSignals& signals) {
  constexpr int not_run_status = 127;
  setpgid(0, 0);
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  sigprocmask(SIG_SETMASK, &signals.before(), nullptr);
  const fs::path work = child.folder / "work";
  export_variables(child.environment);
  export_variables({{"PWD", work}});
  std::vector<const char*> arguments(child.command.size() + 1);
  std::ranges::transform(child.command, arguments.begin(), &std::string::c_str);
  if (redirect(STDERR_FILENO, child.folder / "stderr") && redirect(STDOUT_FILENO, child.folder / "stdout") &&
      redirect(STDIN_FILENO, "/dev/null") && chdir(work.c_str()) == 0)
    execvp(arguments[0], const_cast<char**>(arguments.data()));
  std::fprintf(stderr, "cannot run %s: %s\n", arguments[0], std::strerror(errno));
  _exit(not_run_status);
}

// Collects a process that `which` names, as for wait4. Nothing if there is none to collect.
std::optional<int> collect(pid_t which, int options, Ending& ending) {
  int status = 0;
  rusage usage{};
  if (wait4(which, &status, options, &usage) <= 0) return std::nullopt;
  for (const timeval& time : {usage.ru_utime, usage.ru_stime})
    ending.cpu_ns += static_cast<double>(time.tv_sec * second_ns + time.tv_usec * 1000);
  ending.peak_bytes = std::max(ending.peak_bytes, static_cast<double>(usage.ru_maxrss * 1024));
  return status;
}

}  // namespace

HeldSignals::HeldSignals() {
  // An inherited "ignore" would discard the children's exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  sigaddset(&held_, SIGCHLD);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP}) {
    struct sigaction action {};
    if (sigaction(signal, nullptr, &action) == 0 && action.sa_handler != SIG_IGN) sigaddset(&held_, signal);
  }
  sigprocmask(SIG_BLOCK, &held_, &before_);
}

bool HeldSignals::wait(int64_t timeout_ns) const {
  const timespec timeout{timeout_ns / second_ns, timeout_ns % second_ns};
  const int signal = sigtimedwait(&held_, nullptr, &timeout);
  return signal > 0 && signal != SIGCHLD;
}

Ending run_child(const Child& child, const HeldSignals& signals) {
  create_directory(child.folder / "work");
  // So orphans come here, and their time counts.
  prctl(PR_SET_CHILD_SUBREAPER, 1);
  // A new process starts with the memory of its parent as its peak.
  malloc_trim(0);
  const int64_t start_ns = now_ns();
  const pid_t pid = fork();
  if (pid == 0) become(child, signals);
  if (pid < 0) throw Failure("cannot start {}: {}", child.command[0], std::strerror(errno));
  setpgid(pid, pid);

  Ending ending;
  std::optional<int> status;
  bool interrupted = false;
  const auto wait_for_end = [&](int64_t deadline_ns) {
    while (!(status = collect(pid, WNOHANG, ending)) && now_ns() < deadline_ns) {
      if (signals.wait(deadline_ns - now_ns()) && !std::exchange(interrupted, true)) return;
    }
  };
  wait_for_end(start_ns + child.timeout_s * second_ns);
  ending.wall_ns = static_cast<double>(now_ns() - start_ns);
  const bool is_cut_short = !status;
  if (is_cut_short) {
    kill(-pid, SIGTERM);
    wait_for_end(now_ns() + grace_ns);
  }
  kill(-pid, SIGKILL);
  while (collect(-pid, 0, ending)) {
  }
  if (interrupted) throw Failure("interrupted");

  ending.output = end_of(child.folder / "stdout", most_output_bytes);
  if (is_cut_short) {
    ending.fault = fmt::format("it did not end within the --timeout of {} s", child.timeout_s);
  } else if (*status != 0) {
    ending.fault = describe_end(*status) + last_words(child.folder / "stderr");
  }
  return ending;
}

}  // namespace shunt::tools::programs
