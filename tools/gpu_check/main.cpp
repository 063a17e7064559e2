// The `gpu-check` command line.
#include <getopt.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <filesystem>

#include "backends/library/vendor.hpp"
#include "backends/system/text.hpp"
#include "tools/command/exit_status.hpp"
#include "tools/command/numbers.hpp"
#include "tools/gpu_check/race.hpp"
#include "tools/gpu_check/routines.hpp"
#include "tools/gpu_check/runner.hpp"
#include "tools/gpu_check/sparse_check.hpp"

namespace shunt::tools {
namespace {

constexpr const char* help = R"(Usage: gpu-check [OPTIONS]
Checks every routine that Shunt sends to the GPU against the CPU, and then races dgemm and sparse products.

  --cuda FOLDER  The CUDA libraries, or a toolkit's root (default: as Shunt finds them)
  --blas FILE    The CPU's OpenBLAS (default: the system's, else the bundle's)
  --size N       About the order of the checked matrices (default: {})
  --largest N    The largest size in the race, which halves it down to 64 (default: {})
  --turn-ms N    The length of each of a size's turns in the race (default: {})
  --no-check     Only race
  --no-race      Only check
  --no-dense     Only sparse products
  --no-sparse    Only BLAS and LAPACK, which need no cuSPARSE
  --version      Print the version

The exit status is 1 for a wrong result or an unusable GPU. No time affects it.

Example:
  gpu-check --largest 8192 --no-sparse
)";

std::string existing(const char* path, const char* flag) {
  if (access(path, F_OK) != 0) throw UsageError("{} {}: {}", flag, path, std::strerror(errno));
  return std::filesystem::absolute(path);
}

// Nothing after --help or --version.
std::optional<CheckOptions> parse(int argc, char** argv) {
  constexpr std::array<option, 12> flags{{{"cuda", required_argument, nullptr, 'c'},
                                          {"blas", required_argument, nullptr, 'b'},
                                          {"size", required_argument, nullptr, 's'},
                                          {"largest", required_argument, nullptr, 'l'},
                                          {"turn-ms", required_argument, nullptr, 't'},
                                          {"no-check", no_argument, nullptr, 'C'},
                                          {"no-race", no_argument, nullptr, 'R'},
                                          {"no-dense", no_argument, nullptr, 'D'},
                                          {"no-sparse", no_argument, nullptr, 'S'},
                                          {"version", no_argument, nullptr, 'v'},
                                          {"help", no_argument, nullptr, 'h'}}};
  CheckOptions options;
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags.data(), nullptr)) != -1;) {
    switch (flag) {
      case 'c': options.cuda = existing(optarg, "--cuda"); break;
      case 'b': options.blas = existing(optarg, "--blas"); break;
      case 's': options.size = count_of_flag("--size", trimmed(optarg), 16, 8192); break;
      case 'l': options.largest = count_of_flag("--largest", trimmed(optarg), 64, 32768); break;
      case 't': options.turn_ms = count_of_flag("--turn-ms", trimmed(optarg), 1, 10'000); break;
      case 'C': options.checks = false; break;
      case 'R': options.races = false; break;
      case 'D': options.dense = false; break;
      case 'S': options.sparse = false; break;
      case 'v': fmt::print("gpu-check {}\n", SHUNT_VERSION); return {};
      case 'h':
        fmt::print(help, CheckOptions{}.size, CheckOptions{}.largest, CheckOptions{}.turn_ms);
        return {};
      default: throw UsageError("see gpu-check --help");
    }
  }
  if (optind < argc) throw UsageError("{} is not an option: see gpu-check --help", in_quotes(argv[optind]));
  if (!options.checks && !options.races) throw UsageError("--no-check and --no-race leave nothing to do");
  if (!options.dense && !options.sparse) throw UsageError("--no-dense and --no-sparse leave nothing to do");
  return options;
}

std::string find_openblas(const std::string& named) {
  const LibraryFiles files = find_library_files(Vendor::openblas, named);
  if (files.paths.empty()) throw Failure("no OpenBLAS for the CPU: {}; name one with --blas", files.problem);
  return files.paths.front();
}

// So that this process never holds the card while others race on it.
bool in_own_process(bool (*part)(const CheckOptions&), const CheckOptions& options) {
  std::fflush(stdout);
  const pid_t child = fork();
  if (child == 0) std::exit(part(options) ? 0 : failure_status);  // a `Failure` ends it through `main`
  int status = 0;
  if (child < 0 || waitpid(child, &status, 0) < 0)
    throw Failure("cannot start the check: {}", std::strerror(errno));
  if (WIFSIGNALED(status)) throw Failure("the check crashed: {}", strsignal(WTERMSIG(status)));
  return status == 0;
}

int check_and_race(CheckOptions options) {
  if (options.dense) options.blas = find_openblas(options.blas);
  std::signal(SIGCHLD, SIG_DFL);
  if (options.checks && options.dense && !in_own_process(check_routines, options)) return failure_status;
  if (options.checks && options.sparse && !in_own_process(check_sparse, options)) return failure_status;
  if (options.races && options.dense && !race_dgemm(options)) return failure_status;
  return options.races && options.sparse && !in_own_process(race_sparse, options) ? failure_status : 0;
}

}  // namespace
}  // namespace shunt::tools

int main(int argc, char** argv) {
  using namespace shunt::tools;
  return exit_status_of([&] {
    if (argc > 1 && std::string_view(argv[1]) == runner_flag) {
      run_contestant({argv + 2, argv + argc});
      return 0;
    }
    const std::optional<CheckOptions> options = parse(argc, argv);
    return options ? check_and_race(*options) : 0;
  });
}
