#include "tools/gpu_check/runner.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <sstream>

#include "backends/gpu/trouble.hpp"
#include "backends/routine/table.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/file.hpp"
#include "tools/bench/worker/problem.hpp"
#include "tools/gpu_check/rivals.hpp"

namespace shunt::tools {
namespace {

constexpr int smallest_size = 64;
constexpr size_t most_turns = 7;
constexpr int64_t most_ns_for_a_size = 10'000'000'000;  // after which no turn starts
constexpr unsigned patience_s = 300;                    // for a size, after which it has hung

void* dgemm_of(Source source, const std::string& cuda, const char* blas) {
  if (source == Source::copy_and_call) return copy_and_call_dgemm(cuda);
  if (source == Source::nvblas) return nvblas_dgemm(cuda);
  void* dgemm = dlopen(blas, RTLD_LAZY | RTLD_GLOBAL) != nullptr ? dlsym(RTLD_DEFAULT, "dgemm_") : nullptr;
  if (dgemm == nullptr) throw Failure("{}", dlerror());
  return dgemm;
}

double median_call_ns(void* dgemm, int size, int turn_ms) {
  Problem problem(
      {.routine = find_routine("dgemm"), .trans_a = 'N', .trans_b = 'N', .m = size, .n = size, .k = size}, {},
      dgemm);
  problem.call_and_check();
  std::vector<double> turns_ns;
  for (const int64_t start_ns = now_ns();
       turns_ns.size() < most_turns && now_ns() - start_ns < most_ns_for_a_size;) {
    turns_ns.push_back(problem.take_turn(turn_ms));
  }
  std::ranges::sort(turns_ns);
  return turns_ns[(turns_ns.size() - 1) / 2];
}

}  // namespace

// It writes a line "SIZE NANOSECONDS" for each size, and then the cause of a failure, if there is one.
void run_contestant(std::span<char*> arguments) {
  if (arguments.size() != 6) throw UsageError("{} is for gpu-check itself", runner_flag);
  const int results_descriptor = std::stoi(arguments[5]);  // stdout is for whatever the libraries print
  const gpu::Status status = gpu::attempt([&] {
    alarm(patience_s);
    void* dgemm = dgemm_of(static_cast<Source>(std::stoi(arguments[0])), arguments[1], arguments[2]);
    for (int size = std::stoi(arguments[3]); size >= smallest_size; size /= 2) {
      alarm(patience_s);
      try {
        dprintf(results_descriptor, "%d %.0f\n", size, median_call_ns(dgemm, size, std::stoi(arguments[4])));
      } catch (const WrongResult& wrong) {
        dprintf(results_descriptor, "wrong result at size %d: %s", size, wrong.what());
        return;
      }
    }
  });
  dprintf(results_descriptor, "%s", status.cause.data());
}

Times time_contestant(Source source, const Environment& environment, const CheckOptions& options) {
  std::array<int, 2> ends{};
  std::fflush(stdout);
  const pid_t child = pipe2(ends.data(), O_CLOEXEC) == 0 ? fork() : -1;
  if (child < 0) throw Failure("cannot start a contestant: {}", std::strerror(errno));
  if (child == 0) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    fcntl(ends[1], F_SETFD, 0);
    dup2(STDERR_FILENO, STDOUT_FILENO);
    export_variables(environment);
    execl("/proc/self/exe", "gpu-check", runner_flag, std::to_string(static_cast<int>(source)).c_str(),
          options.cuda.c_str(), options.blas.c_str(), std::to_string(options.largest).c_str(),
          std::to_string(options.turn_ms).c_str(), std::to_string(ends[1]).c_str(), nullptr);
    _exit(failure_status);
  }
  close(ends[1]);
  const File results(fdopen(ends[0], "r"));
  Times times;
  for (std::array<char, 512> line{};
       results && std::fgets(line.data(), line.size(), results.get()) != nullptr;) {
    int size = 0;
    double ns = 0;
    if (std::istringstream(line.data()) >> size >> ns) {
      times.call_ns[size] = ns;
      fmt::print(stderr, "  {}: {:.3f} ms\n", size, ns / 1e6);
    } else {
      times.fault += line.data();
    }
  }
  int status = 0;
  waitpid(child, &status, 0);
  if (WIFSIGNALED(status)) times.fault = fmt::format("it crashed: {}", strsignal(WTERMSIG(status)));
  if (WIFSIGNALED(status) && WTERMSIG(status) == SIGALRM)
    times.fault = fmt::format("one size took over {} s", patience_s);
  if (status != 0 && times.fault.empty())
    times.fault = fmt::format("it exited with status {}", WEXITSTATUS(status));
  return times;
}

}  // namespace shunt::tools
