#include "tools/bench/overhead.hpp"

#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>

#include "backends/system/clock.hpp"
#include "tools/bench/protocol.hpp"
#include "tools/bench/scratch_report.hpp"
#include "tools/bench/shape.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

void print_heading(const char* title, const std::string& baseline) {
  fmt::print("{:<46} {:>10} {:>10} {:>10}\n", title, baseline, "shunt", "added");
}

void print_row(const std::string& label, double without, double with, const char* unit) {
  fmt::print("  {:<44} {:>7.2f} {unit} {:>7.2f} {unit} {:>+7.2f} {unit}\n", label, without, with,
             with - without, fmt::arg("unit", unit));
  std::fflush(stdout);
}

Contestant recording_shunt(const Contestant& host, Environment settings, const ScratchReport& report) {
  settings["SHUNT_REPORT"] = report.setting();
  return shunt_over(host, settings);
}

void require_report(const ScratchReport& report) {
  if (!report.written()) throw Failure("{}", ScratchReport::not_written);
}

void print_call_overhead(const Contestant& host, const Environment& settings, Pace pace) {
  const ScratchReport report;
  const std::vector<Contestant> contestants{host, recording_shunt(host, settings, report)};
  Race race(contestants, pace);
  print_heading("A call that is recorded and forwarded", host.name);
  for (const char* line : {"ddot - 8 0 0", "daxpy - 8 0 0", "dgemv N 4 4 0", "dgemm NN 3 3 3"}) {
    const std::vector<Score> scores = race.run(parse_shape(line));
    for (size_t i = 0; i < scores.size(); ++i) {
      if (scores[i].call_ns) continue;
      throw Failure("{}, {}: {}", contestants[i].name, line,
                    scores[i].fault.empty() ? "it lacks the routine" : scores[i].fault);
    }
    print_row(line, *scores[0].call_ns, *scores[1].call_ns, "ns");
  }
  if (const auto faults = race.finish(); !faults.empty()) throw Failure("{}", faults.front());
  require_report(report);
}

// From spawn to exit.
double idle_process_ms(const Environment& changes) {
  std::vector<std::string> variables;
  for (const auto& [name, value] : changes) variables.push_back(fmt::format("{}={}", name, value));
  std::vector<char*> environment;
  environment.reserve(variables.size());
  for (std::string& variable : variables) environment.push_back(variable.data());
  for (char** entry = environ; *entry != nullptr; ++entry) {
    if (!changes.contains(std::string(*entry, std::strcspn(*entry, "=")))) environment.push_back(*entry);
  }
  environment.push_back(nullptr);

  std::string program = "/bin/true";
  const std::array<char*, 2> arguments{program.data(), nullptr};
  pid_t pid = 0;
  int status = 0;
  const int64_t start_ns = now_ns();
  if (posix_spawn(&pid, program.c_str(), nullptr, nullptr, arguments.data(), environment.data()) != 0 ||
      waitpid(pid, &status, 0) < 0 || status != 0) {
    throw Failure("{} failed", program);
  }
  return static_cast<double>(now_ns() - start_ns) / 1e6;
}

void print_start_overhead(const Contestant& host, const Environment& settings, Pace pace) {
  constexpr int starts_per_round = 40;
  const ScratchReport report;
  const Environment preloaded = recording_shunt(host, settings, report).environment;
  std::vector<double> without_ms;
  std::vector<double> with_ms;
  for (int i = 0; i < pace.rounds * starts_per_round; ++i) {
    without_ms.push_back(idle_process_ms({}));
    with_ms.push_back(idle_process_ms(preloaded));
  }
  print_heading("A process that makes no BLAS call", "alone");
  print_row("/bin/true", median(without_ms), median(with_ms), "ms");
}

// Up to the end of the process, so that writing the report counts.
double sweep_peak_megabytes(const Contestant& contestant) {
  Process process(contestant);
  const std::string reply = process.ask(protocol::sweep);
  const std::string fault = reply == protocol::ok ? process.finish() : reply;
  if (!fault.empty()) throw Failure("{}, dgemm in a million shapes: {}", contestant.name, fault);
  return static_cast<double>(process.peak_bytes()) / 1e6;
}

void print_memory_row(const char* label, double host_megabytes, const Contestant& host,
                      const Environment& settings) {
  const ScratchReport report;
  const double megabytes = sweep_peak_megabytes(recording_shunt(host, settings, report));
  require_report(report);
  print_row(label, host_megabytes, megabytes, "MB");
}

}  // namespace

void print_overhead(const Contestant& host, const Environment& settings, Pace pace) {
  Environment forwarding = settings;
  forwarding["SHUNT_POLICY"] = "host";
  print_call_overhead(host, forwarding, pace);
  print_start_overhead(host, settings, pace);

  const double host_megabytes = sweep_peak_megabytes(host);
  print_heading("Peak memory after a million distinct shapes", host.name);
  print_memory_row("recorded and forwarded", host_megabytes, host, forwarding);
  print_memory_row("with plans, and the backends that they load", host_megabytes, host, settings);
}

}  // namespace shunt::tools
