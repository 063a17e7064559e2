#include "tools/tune/clock.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <csignal>

#include "backends/system/clock.hpp"
#include "backends/system/setting_value.hpp"
#include "tools/bench/progress.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

std::atomic<int64_t> signalled_ns{0};

// A second signal ends the process, unless it is the first one's echo: `timeout` sends one to its child and
// then to the whole group.
void on_signal(int number) {
  constexpr int64_t echo_ns = 250'000'000;
  int64_t first_ns = 0;
  if (signalled_ns.compare_exchange_strong(first_ns, now_ns()) || now_ns() - first_ns < echo_ns) return;
  std::signal(number, SIG_DFL);
  std::raise(number);
}

}  // namespace

int parse_budget(std::string_view text) {
  constexpr double most_s = 3600;
  const std::string_view typed = setting_value(text);
  double count = 0;
  const auto [end, error] = std::from_chars(typed.begin(), typed.end(), count, std::chars_format::fixed);
  const std::string unit = lower_case(trimmed({end, typed.end()}));
  const auto is = [&](std::string_view word) { return word.starts_with(unit); };
  const double seconds = count * (is("seconds") ? 1 : is("minutes") ? 60 : is("hours") ? 3600 : 0);
  if (error != std::errc{} || !(seconds >= 1 && seconds <= most_s))
    throw UsageError("--budget {} is not valid: it accepts a time from 1s to 1h, such as 30, 90s or 5m",
                     in_quotes(text));
  return static_cast<int>(std::lround(seconds));
}

TuningClock::TuningClock(int budget_s) : start_ns_(now_ns()), budget_ns_(budget_s * 1e9) {
  struct sigaction action {};
  action.sa_handler = on_signal;
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
  sigaction(SIGTERM, &action, nullptr);
}

TuningClock::~TuningClock() { show_progress(""); }

double TuningClock::left_ns(double share) const {
  return interrupted() ? 0 : share * budget_ns_ - static_cast<double>(now_ns() - start_ns_);
}

bool TuningClock::interrupted() { return signalled_ns != 0; }

void TuningClock::show(const std::string& activity) {
  constexpr size_t width = 30;
  if (now_ns() < next_show_ns_) return;
  const bool on_terminal = isatty(STDERR_FILENO) != 0;
  next_show_ns_ = now_ns() + static_cast<int64_t>(on_terminal ? 1e8 : budget_ns_ / 5);
  const double done = std::clamp(1 - left_ns() / budget_ns_, 0.0, 1.0);
  const std::string line =
      fmt::format("[{:<{}}] {:3.0f}% {}", std::string(static_cast<size_t>(done * width), '#'), width,
                  done * 100, activity);
  on_terminal ? show_progress(line) : fmt::print(stderr, "{}\n", line);
}

}  // namespace shunt::tools
