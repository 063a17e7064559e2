#include "tools/compile/scan/jobs.hpp"

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <csignal>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "tools/command/failure.hpp"
#include "tools/command/scratch_folder.hpp"
#include "tools/compile/scan/modules.hpp"
#include "tools/plugin/pass/channel.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

volatile std::sig_atomic_t is_interrupted = 0;

std::string content_of(const fs::path& path) {
  return (std::ostringstream() << std::ifstream(path).rdbuf()).str();
}

// flang looks for modules in its working folder first, where gfortran's may lie. So it works in the scratch
// folder, and finds the modules of this scan ahead of any others.
Words fortran_arguments(const Unit& unit, const std::vector<fs::path>& module_folders) {
  Words words;
  for (const fs::path& folder : module_folders) words.push_back("-I" + folder.string());
  for (const Argument& flag : parse_arguments(unit.flags)) {
    const char* option = flag.text().starts_with("-module-dir") ? "-module-dir" : "-I";
    if (flag.starts_with_any({option, "-J"})) {
      words.push_back("-I" + (unit.folder / flag.value_after(option)).string());
    } else {
      append(words, flag.words);
    }
  }
  append(words, {"-I" + unit.folder.string(), unit.folder / unit.file});
  return words;
}

Words c_arguments(const Unit& unit) {
  Words words = unit.flags;
  const bool looks_like_flag = unit.file.string().starts_with('-');
  append(words,
         {"-Qunused-arguments", "-fno-crash-diagnostics", looks_like_flag ? "." / unit.file : unit.file});
  return words;
}

class Jobs {
 public:
  explicit Jobs(const std::vector<Unit>& units)
      : units_(units), providers_(module_providers(units)), results_(units.size()), is_done_(units.size()) {
    for (size_t i = 0; i < units.size(); ++i) waiting_.insert(i);
  }

  ~Jobs() {
    for (const auto& [pid, index] : running_) {
      kill(pid, SIGTERM);
      waitpid(pid, nullptr, 0);
    }
  }

  Jobs(const Jobs&) = delete;
  Jobs& operator=(const Jobs&) = delete;

  std::vector<Compilation> run(size_t most_jobs) {
    const auto is_ready = [&](size_t index) {
      return std::ranges::all_of(providers_[index], [&](size_t provider) { return is_done_[provider]; });
    };
    while (!waiting_.empty() || !running_.empty()) {
      if (is_interrupted != 0) throw Failure("the scan was interrupted");
      const auto ready = std::ranges::find_if(waiting_, is_ready);
      if (ready != waiting_.end() && running_.size() < most_jobs) {
        start(*ready);
      } else if (running_.empty()) {
        start(*waiting_.begin());  // its modules use each other, which the compiler will say
      } else {
        finish_one();
      }
    }
    return std::move(results_);
  }

 private:
  fs::path folder_of(size_t index) const { return scratch_.path() / std::to_string(index); }

  // A module's file names the modules that it uses in turn.
  std::vector<fs::path> module_folders(size_t index) const {
    std::vector<size_t> reached{index};
    std::vector<fs::path> folders;
    for (size_t i = 0; i < reached.size(); ++i) {
      for (const size_t provider : providers_[reached[i]]) {
        if (std::ranges::count(reached, provider) > 0) continue;
        reached.push_back(provider);
        folders.push_back(folder_of(provider));
      }
    }
    return folders;
  }

  void start(size_t index) {
    const Unit& unit = units_[index];
    const fs::path folder = folder_of(index);
    const bool is_fortran = unit.compiler == &fortran_compiler;
    Words command = command_start(*unit.compiler, true);
    append(command, is_fortran ? fortran_arguments(unit, module_folders(index)) : c_arguments(unit));
    append(command, {"-c", "-emit-llvm", "-o", folder / "output"});
    std::erase_if(command, is_own_flag);
    Environment variables = plugin_variables(parse_arguments(unit.flags));
    variables[plugin::channel::findings] = folder / "findings";
    create_directory(folder);

    std::fflush(nullptr);
    const pid_t pid = fork();
    if (pid < 0) throw Failure("cannot start {}: {}", unit.compiler->program, std::strerror(errno));
    if (pid == 0) {
      try {
        const int messages = creat((folder / "messages").c_str(), S_IRUSR | S_IWUSR);
        if (messages < 0) throw Failure("cannot write in {}: {}", folder.string(), std::strerror(errno));
        for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) dup2(messages, stream);
        if (chdir((is_fortran ? folder : unit.folder).c_str()) != 0)
          throw Failure("{}: {}", unit.folder.string(), std::strerror(errno));
        export_variables(variables);
        become(*unit.compiler, command);
      } catch (const std::exception& error) {
        complain(error.what());
      }
      _exit(failure_status);
    }
    waiting_.erase(index);
    running_[pid] = index;
  }

  void finish_one() {
    int status = 0;
    const auto job = running_.extract(wait(&status));
    if (job.empty()) return;
    const fs::path folder = folder_of(job.mapped());
    results_[job.mapped()] = {status != 0, content_of(folder / "messages"), content_of(folder / "findings")};
    if (WIFSIGNALED(status))
      results_[job.mapped()].messages += fmt::format("the compiler ended: {}\n", strsignal(WTERMSIG(status)));
    fs::remove(folder / "output");
    is_done_[job.mapped()] = true;
  }

  const std::vector<Unit>& units_;
  const std::vector<std::vector<size_t>> providers_;
  std::vector<Compilation> results_;
  std::vector<bool> is_done_;
  std::set<size_t> waiting_;
  std::map<pid_t, size_t> running_;
  ScratchFolder scratch_;
};

}  // namespace

std::vector<Compilation> compile_units(const std::vector<Unit>& units, int most_jobs) {
  // An inherited "ignore" would discard the children's exit statuses.
  std::signal(SIGCHLD, SIG_DFL);
  // These interrupt the wait, so that the scratch folder is removed.
  struct sigaction interrupt {};
  interrupt.sa_handler = [](int) { is_interrupted = 1; };
  for (const int signal : {SIGINT, SIGTERM}) sigaction(signal, &interrupt, nullptr);
  return Jobs(units).run(most_jobs);
}

}  // namespace shunt::tools
