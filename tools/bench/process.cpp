#include "tools/bench/process.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>

#include "tools/bench/protocol.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

[[noreturn]] void become_worker(const std::string& worker, const Contestant& contestant, int socket) {
  // A stopped worker cannot notice that the benchmark was interrupted.
  prctl(PR_SET_PDEATHSIG, SIGKILL);
  dup2(socket, protocol::worker_socket);
  fcntl(protocol::worker_socket, F_SETFD, 0);
  dup2(STDERR_FILENO, STDOUT_FILENO);  // what a library prints stays out of the results
  export_variables(contestant.environment);
  std::vector<const char*> arguments{worker.c_str(), contestant.is_shunt ? "preloaded" : "direct"};
  for (const std::string& library : contestant.libraries) arguments.push_back(library.c_str());
  arguments.push_back(nullptr);
  execv(worker.c_str(), const_cast<char**>(arguments.data()));
  protocol::send(protocol::worker_socket, worker + ": " + std::strerror(errno));
  _exit(failure_status);
}

}  // namespace

std::string describe_end(int status) {
  if (WIFSIGNALED(status)) return fmt::format("crashed: {}", strsignal(WTERMSIG(status)));
  return fmt::format("crashed: it exited with status {}", WEXITSTATUS(status));
}

Process::Process(const Contestant& contestant) {
  const std::string worker = installed_file(contestant.worker);
  // An inherited "ignore" would discard the children's exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  std::array<int, 2> sockets{};
  if (socketpair(AF_UNIX, SOCK_SEQPACKET | SOCK_CLOEXEC, 0, sockets.data()) != 0) {
    throw Failure("cannot start {}: {}", contestant.name, std::strerror(errno));
  }
  socket_ = sockets[0];
  pid_ = fork();
  if (pid_ == 0) become_worker(worker, contestant, sockets[1]);
  close(sockets[1]);
  const std::string reply = alive() ? await_reply() : std::strerror(errno);
  if (reply == protocol::ok) return;
  finish();
  close(socket_);
  throw Failure("cannot start {}: {}", contestant.name, reply);
}

Process::~Process() {
  if (alive()) {
    kill(pid_, SIGKILL);
    wait_for_change(0);
  }
  close(socket_);
}

std::string Process::ask(std::string_view request, std::string_view argument) {
  if (!alive()) return "crashed earlier";
  protocol::send(socket_, fmt::format("{} {}", request, argument));
  kill(pid_, SIGCONT);
  return await_reply();
}

std::string Process::finish() {
  if (!alive()) return {};
  shutdown(socket_, SHUT_WR);
  kill(pid_, SIGCONT);
  const int status = wait_for_change(0);
  return status == 0 ? "" : describe_end(status);
}

std::string Process::await_reply() {
  const std::optional<std::string> reply = protocol::receive(socket_);
  if (reply) kill(pid_, SIGSTOP);
  // A process counts as stopped only when all of its threads are.
  const int status = wait_for_change(reply ? WUNTRACED : 0);
  return reply && (alive() || !reply->starts_with(protocol::ok)) ? *reply : describe_end(status);
}

int Process::wait_for_change(int options) {
  int status = 0;
  rusage usage{};
  while (wait4(pid_, &status, options, &usage) < 0 && errno == EINTR) {
  }
  peak_bytes_ = usage.ru_maxrss * 1024;
  if (!WIFSTOPPED(status)) pid_ = 0;
  return status;
}

}  // namespace shunt::tools
