#include "backends/machine/load.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <bit>

#include "backends/machine/cpu.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/file.hpp"
#include "backends/system/text.hpp"
#include "backends/system/uncancelled.hpp"

namespace shunt {
namespace {

constexpr int64_t tick_ns = 10'000'000;  // of /proc/stat, on every architecture that Shunt runs on
// A program that ends sooner reads nothing. The first verdict comes early, though it needs a clearer case.
constexpr int64_t first_reading_ns = 5'000'000;
constexpr int64_t first_window_ns = 40'000'000;
constexpr int64_t window_ns = 100'000'000;
// Reading takes longer with more CPUs, and may have this part of the time.
constexpr int64_t windows_per_reading = 500;
constexpr int64_t never = INT64_MAX;

// Whoever sets this to `never` has the rest.
std::atomic<int64_t> due_ns{0};
std::optional<LoadReading> last;
pid_t watched_thread = 0;

// Totals wrap around, as those of a large machine do within a year or two. Only their differences count.
uint64_t number_at(const std::vector<std::string_view>& words, size_t index) {
  return index < words.size() ? leading_number(words[index]).value_or(0) : 0;
}

int64_t growth(int64_t before, int64_t after, int64_t most) {
  return std::clamp<int64_t>(static_cast<int64_t>(static_cast<uint64_t>(after) - before), 0, most);
}

// Returns the time until the next.
int64_t take_reading() noexcept try {
  const Uncancelled uncancelled;
  const int64_t start_ns = now_ns(CLOCK_THREAD_CPUTIME_ID);
  cpu_set_t mask;
  if (sched_getaffinity(getpid(), sizeof mask, &mask) != 0) return window_ns;
  const bool is_first = !last;
  std::optional<LoadReading> reading = is_first ? std::nullopt : read_load("", mask, watched_thread);
  last_spare_cores = reading ? spare_between(*last, *reading) : most_threads;
  if (const pid_t thread = gettid(); thread != watched_thread || !reading) {
    watched_thread = thread;
    reading = read_load("", mask, thread);
  }
  last = reading;
  if (is_first && reading) return first_window_ns;
  return std::max(window_ns, (now_ns(CLOCK_THREAD_CPUTIME_ID) - start_ns) * windows_per_reading);
} catch (const std::exception&) {
  last_spare_cores = most_threads;
  return window_ns;
}

}  // namespace

std::optional<LoadReading> read_load(const std::string& root, const cpu_set_t& mask, int thread) {
  const std::string times =
      read_start(root + "/proc/self/task/" + std::to_string(thread) + "/schedstat", 128);
  const std::vector<std::string_view> running_and_waiting = split_items(times, ' ');
  LoadReading reading{.wall_ns = now_ns(),
                      .own_ns = now_ns(CLOCK_PROCESS_CPUTIME_ID),
                      .runnable_ns = static_cast<int64_t>(number_at(running_and_waiting, 0) +
                                                          number_at(running_and_waiting, 1))};
  if (reading.runnable_ns == 0) return std::nullopt;
  constexpr size_t line_bytes = 160;
  int lines = CPU_SETSIZE;
  while (lines > 0 && !CPU_ISSET(lines - 1, &mask)) --lines;
  const std::string table = read_start(root + "/proc/stat", (lines + 1) * line_bytes);
  const bool is_nice = getpriority(PRIO_PROCESS, 0) > 0;
  for (const std::string_view line : split_items(table, '\n')) {  // "cpuN USER NICE SYSTEM ..."
    const std::vector<std::string_view> words = split_items(line, ' ');
    const std::optional<int64_t> cpu =
        line.starts_with("cpu") ? leading_number(words[0].substr(3)) : std::nullopt;
    if (!cpu || !CPU_ISSET(*cpu, &mask)) continue;
    const uint64_t ticks = number_at(words, 1) + (is_nice ? number_at(words, 2) : 0) + number_at(words, 3);
    reading.busy_ns = static_cast<int64_t>(reading.busy_ns + ticks * tick_ns);
    ++reading.cpus;
  }
  return reading.cpus > 0 ? std::optional(reading) : std::nullopt;
}

int spare_between(const LoadReading& before, const LoadReading& after) {
  const int64_t wall_ns = after.wall_ns - before.wall_ns;
  if (wall_ns <= 0 || before.cpus != after.cpus) return most_threads;
  const int64_t absent_ns = wall_ns - growth(before.runnable_ns, after.runnable_ns, wall_ns);
  const int64_t rounding_ns = tick_ns * std::bit_width(static_cast<unsigned>(after.cpus)) / 2;
  const int64_t others_ns = growth(before.busy_ns, after.busy_ns, INT64_MAX / 2) -
                            (after.own_ns - before.own_ns) - absent_ns * after.cpus - rounding_ns;
  // Few steps, since each count of threads has decisions of its own. A process that shares a core with a
  // worker gets only half of it, so 0.4 of a step counts as one.
  const int64_t step = std::max(after.cpus / 8, 1);
  const int64_t held = (others_ns / step + wall_ns * 6 / 10) / wall_ns * step;
  return held > 0 ? static_cast<int>(std::max<int64_t>(after.cpus - held, 1)) : most_threads;
}

void watch_load() noexcept {
  const int64_t time_ns = now_ns(CLOCK_MONOTONIC_COARSE);
  int64_t due = due_ns.load(std::memory_order_relaxed);
  if (time_ns < due || !due_ns.compare_exchange_strong(due, never)) return;
  int64_t wait_ns = first_reading_ns;
  if (due != 0) unnoticed([&] { wait_ns = take_reading(); });
  due_ns = time_ns + wait_ns;
}

}  // namespace shunt
