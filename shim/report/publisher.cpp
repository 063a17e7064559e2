#include "shim/report/publisher.hpp"

#include <unistd.h>

#include <cmath>

#include "backends/machine/processor.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/log.hpp"
#include "backends/system/uninterrupted.hpp"
#include "policy/model/roofline.hpp"
#include "policy/record/report_target.hpp"
#include "policy/settings/settings.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/dispatch/midway.hpp"
#include "shim/report/stacks.hpp"

namespace shunt {
namespace {

// Between these, the pause after a snapshot is a quarter of the run so far. The longest spares a file server
// that has thousands of ranks.
constexpr int64_t shortest_pause_ns = 500'000'000, longest_pause_ns = 30'000'000'000;
// The pause is also this many times what the last snapshot took, and what the next one will.
constexpr int64_t pause_over_cost = 300;
constexpr int64_t entry_cost_ns = 1500;
// Anything longer was a stall of the machine or its file server, and must not end the snapshots.
constexpr int64_t longest_believed_cost_ns = longest_pause_ns / pause_over_cost;
// At the exit, for another thread's snapshot.
constexpr int64_t patience_ns = 5'000'000'000;

struct Publisher {
  ReportTarget target;
  std::string policy;
  int64_t start_ns;
  std::atomic<int64_t> own_ns;  // beside that of the threads
  bool takes_snapshots = target.takes_snapshots();
  int64_t written_ns = start_ns;
  std::atomic<int64_t> due_ns{start_ns + shortest_pause_ns};
  std::atomic<bool> is_writing{false};  // for good, once the last report is begun
  std::atomic<bool> is_closed{false};
};

Publisher* publisher = nullptr;

double seconds_of(int64_t ns) { return static_cast<double>(ns) / 1e9; }

ReportMachine this_machine() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return {name.data(), label_of(this_processor()), peak_flops_per_ns(Precision::d), bytes_per_ns(HUGE_VAL)};
}

Report current_report(bool is_last) {
  Report report = read_books(is_last);
  add_stacks(report);
  report.version = SHUNT_VERSION;
  report.policy = publisher->policy;
  report.machine = this_machine();
  report.own_seconds = report.own_seconds.value_or(0) + seconds_of(publisher->own_ns);
  report.cpu_seconds = seconds_of(now_ns(CLOCK_PROCESS_CPUTIME_ID));
  report.wall_seconds = seconds_of(now_ns() - publisher->start_ns);
  return report;
}

// Says when the next one is due.
int64_t write_snapshot() {
  const int64_t start_ns = now_ns();
  const int64_t affordable_ns =
      publisher->written_ns + pause_over_cost * entry_cost_ns * static_cast<int64_t>(ledger_entries());
  if (start_ns < affordable_ns) return affordable_ns;
  try {
    publisher->target.store_snapshot(current_report(false));
  } catch (const std::exception& error) {
    log(LogLevel::info, "cannot write a snapshot of the report: %s", error.what());
  }
  const int64_t end_ns = publisher->written_ns = now_ns();
  return end_ns +
         std::max(std::clamp((end_ns - publisher->start_ns) / 4, shortest_pause_ns, longest_pause_ns),
                  pause_over_cost * std::min(end_ns - start_ns, longest_believed_cost_ns));
}

}  // namespace

void start_report(const Settings& settings, int64_t loaded_ns, int64_t asked_ns) {
  if (settings.report.empty()) return;
  publisher = new Publisher{ReportTarget(settings.report), settings.policy.text(), loaded_ns, 0};
  if (publisher->target.writes_json()) start_sampling_stacks();
  open_books();
  publisher->own_ns = now_ns() - asked_ns;
}

void restart_report_in_child(bool torn) noexcept {
  if (!switches.reporting) return;
  reopen_books();
  restart_stacks_in_child(torn);
  publisher->written_ns = publisher->start_ns = now_ns();
  publisher->own_ns = 0;
  publisher->due_ns = publisher->start_ns + shortest_pause_ns;
  publisher->is_writing = publisher->is_closed.load();
}

void after_outer_call(const char* routine, double ns) noexcept {
  sample_stack(routine, ns);
  // The coarse clock takes a fifth of the time, and lags by a tick.
  if (!publisher->takes_snapshots || publisher->is_writing ||
      now_ns(CLOCK_MONOTONIC_COARSE) < publisher->due_ns.load(std::memory_order_relaxed))
    return;
  const Uninterrupted uninterrupted;
  if (publisher->is_writing.exchange(true)) return;
  publisher->due_ns = write_snapshot();
  publisher->is_writing = false;
}

void publish_report() noexcept {
  if (!switches.reporting || publisher->is_closed.exchange(true)) return;
  unnoticed([] {
    try {
      if (Midway::is_this_thread()) {
        log(LogLevel::error,
            "cannot write the report: the program exits from a signal that interrupted Shunt");
        return;
      }
      if (!wait_until([] { return !publisher->is_writing.exchange(true); }, patience_ns)) {
        log(LogLevel::error, "cannot write the report: another thread is still writing a snapshot of it");
        return;
      }
      if (Report report = current_report(true); !report.rows.empty())
        publisher->target.publish(std::move(report));
    } catch (const std::exception& error) {
      log(LogLevel::error, "cannot write the report: %s", error.what());
    }
  });
}

}  // namespace shunt
