#include "policy/record/run_identity.hpp"

#include <unistd.h>

#include <cstdlib>
#include <optional>

#include "backends/machine/process_stat.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/file.hpp"

namespace shunt {
namespace {

struct Process {
  int64_t id, parent, started_ticks;
};

std::optional<Process> read_process(const std::string& id) {
  const std::string text = read_start("/proc/" + id + "/stat", 1024);
  const ProcessStat stat(text);
  if (stat.id() == 0) return std::nullopt;
  return Process{stat.id(), stat.parent(), stat.started_ticks()};
}

bool started_with(int64_t id, const std::string& entry) {
  constexpr size_t most_bytes = 128 << 10;
  return ('\0' + read_start("/proc/" + std::to_string(id) + "/environ", most_bytes))
             .find('\0' + entry + '\0') != std::string::npos;
}

}  // namespace

RunIdentity identify_run() {
  // In this order, a delay between the two makes the start seem later.
  const int64_t uptime_ns = now_ns(CLOCK_BOOTTIME);
  const int64_t real_ns = now_ns(CLOCK_REALTIME);
  std::optional<Process> root = read_process("self");
  if (!root) return {std::to_string(getpid()) + "-" + std::to_string(real_ns), real_ns};
  const char* value = secure_getenv("SHUNT_REPORT");
  const std::string entry = std::string("SHUNT_REPORT=") + (value != nullptr ? value : "");
  while (started_with(root->parent, entry)) {
    const std::optional<Process> parent = read_process(std::to_string(root->parent));
    if (!parent) break;
    root = parent;
  }
  const int64_t started_ns = (root->started_ticks + 1) * (1'000'000'000 / sysconf(_SC_CLK_TCK));
  return {std::to_string(root->id) + "-" + std::to_string(root->started_ticks),
          real_ns - uptime_ns + started_ns};
}

}  // namespace shunt
