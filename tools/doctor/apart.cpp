#include "tools/doctor/apart.hpp"

#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>

#include "backends/system/file.hpp"
#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

// CUDA can take ten seconds to start on a machine with many cards.
constexpr unsigned patience_s = 30;

File file_in_memory() {
  File file(fdopen(memfd_create("shunt-doctor", MFD_CLOEXEC), "r+"));
  if (!file) throw Failure("cannot make a file in memory: {}", std::strerror(errno));
  return file;
}

std::string content_of(const File& file) {
  constexpr size_t most_bytes = 1 << 20;
  std::string text(most_bytes, '\0');
  text.resize(std::max<ssize_t>(pread(fileno(file.get()), text.data(), text.size(), 0), 0));
  return text;
}

[[noreturn]] void do_errand(const std::function<Answer()>& work, const File& answer,
                            const File& printed) try {
  dup2(fileno(printed.get()), STDOUT_FILENO);
  dup2(fileno(printed.get()), STDERR_FILENO);
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  const sigset_t none{};
  sigprocmask(SIG_SETMASK, &none, nullptr);
  std::signal(SIGALRM, SIG_DFL);
  alarm(patience_s);
  for (const std::string& item : work()) std::fwrite(item.c_str(), 1, item.size() + 1, answer.get());
  _exit(std::fflush(answer.get()) == 0 ? 0 : failure_status);
} catch (const std::exception& error) {
  std::fputs(error.what(), stderr);
  _exit(failure_status);
}

std::string ending_of(int status) {
  if (WIFEXITED(status)) return fmt::format("it exited with status {}", WEXITSTATUS(status));
  if (WTERMSIG(status) == SIGALRM) return fmt::format("it hung for {} s", patience_s);
  return fmt::format("it crashed ({})", strsignal(WTERMSIG(status)));
}

}  // namespace

std::string Errand::failure() const {
  const auto lines = split_items(printed, '\n');
  return lines.empty() ? ending : fmt::format("{}: {}", ending, lines.back());
}

Errand run_apart(const std::function<Answer()>& work) {
  const File answer = file_in_memory(), printed = file_in_memory();
  std::fflush(stdout);
  // If that were ignored, the child would leave no status.
  std::signal(SIGCHLD, SIG_DFL);
  const pid_t child = fork();
  if (child == 0) do_errand(work, answer, printed);
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    throw Failure("cannot start a process: {}", std::strerror(errno));
  Errand errand{{}, content_of(printed), ending_of(status), status == 0};
  std::istringstream items(errand.succeeded ? content_of(answer) : "");
  for (std::string item; std::getline(items, item, '\0');) errand.answer.push_back(item);
  return errand;
}

}  // namespace shunt::tools
