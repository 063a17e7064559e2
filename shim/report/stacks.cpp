#include "shim/report/stacks.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <map>
#include <unordered_map>

#include "backends/system/bookkeeping.hpp"
#include "backends/system/loader.hpp"
#include "shim/host/lookup.hpp"
#include "shim/report/modules.hpp"
#include "shim/report/unwinder.hpp"

namespace shunt {
namespace {

constexpr size_t most_frames = 32, most_own_frames = 16;
// Later ones keep only their routine.
constexpr size_t most_stacks = 4096;
// A sample takes 2 us in a loop, and up to 15 between real calls. Each asks this much more time in calls than
// the one before, so a second has 500.
constexpr double interval_step_ns = 8000, longest_interval_ns = 10e6;

struct Sampled {
  const char* routine;
  std::vector<StackFrame> frames;
  double ns = 0;
};

struct Samples {
  std::atomic<uint64_t> count{0}, draws{0};
  bool is_on = true;
  // Under the bookkeeping mutex.
  ModuleTable modules{};
  std::unordered_map<uint64_t, Sampled> by_hash{};
};

Samples* samples = nullptr;

uint64_t mixed(uint64_t value) {
  value = (value ^ (value >> 32)) * 0x9e3779b97f4a7c15;
  return (value ^ (value >> 29)) * 0xbf58476d1ce4e5b9;
}

// Between 0 and 1. Regular sampling could keep step with a loop of the program's, and miss a caller for good.
double draw() {
  return static_cast<double>(mixed(samples->draws.fetch_add(1, std::memory_order_relaxed) + 1) >> 11) *
         0x1p-53;
}

// A front leaves no frame, except in the functions that it has code for.
std::span<void*> without_shunt(std::span<void*> addresses) {
  const link_map* engine = object_at(reinterpret_cast<void*>(draw));
  const auto is_own = [&](const void* address) {
    const link_map* object = object_at(address);
    return object == engine || std::ranges::any_of(std::array{false, true}, [&](bool drop_in) {
             const Front* front = announced_front(drop_in);
             return front != nullptr && object == object_at(reinterpret_cast<void*>(front->look_up));
           });
  };
  addresses = {std::ranges::find_if_not(addresses, is_own), addresses.end()};
  return addresses.first(std::min(addresses.size(), most_frames));
}

void note(const char* routine, std::span<void*> addresses, double ns) {
  const std::lock_guard lock(bookkeeping_mutex);
  const uint64_t routine_hash = mixed(reinterpret_cast<uintptr_t>(routine));
  uint64_t hash = routine_hash;
  for (const void* address : addresses) hash = mixed(hash + reinterpret_cast<uintptr_t>(address));
  auto found = samples->by_hash.find(hash);
  if (found == samples->by_hash.end()) {
    if (samples->by_hash.size() >= most_stacks) addresses = {}, hash = routine_hash;
    Sampled stack{routine, {}};
    stack.frames.reserve(addresses.size());
    for (const void* address : addresses) stack.frames.push_back(samples->modules.frame_at(address));
    found = samples->by_hash.try_emplace(hash, std::move(stack)).first;
  }
  found->second.ns += ns;
}

}  // namespace

void start_sampling_stacks() { samples = new Samples; }

void restart_stacks_in_child(bool torn) noexcept {
  if (samples == nullptr) return;
  const bool is_on = samples->is_on && !torn;
  // As the ledger is.
  std::construct_at(samples)->is_on = is_on;
}

// A call that is shorter than the interval is taken with a chance in proportion, and then counts for all of
// it.
void sample_stack(const char* routine, double ns) noexcept try {
  if (samples == nullptr || !samples->is_on || ns <= 0) return;
  const double interval_ns =
      std::min(static_cast<double>(samples->count.load(std::memory_order_relaxed)) * interval_step_ns,
               longest_interval_ns);
  if (ns < interval_ns && draw() * interval_ns > ns) return;
  ++samples->count;
  std::array<void*, most_own_frames + most_frames> addresses;
  note(routine, without_shunt(unwind(addresses)), std::max(ns, interval_ns));
} catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
  // The other samples stand for it.
}

void add_stacks(Report& report) {
  if (samples == nullptr) return;
  struct Totals {
    double booked_seconds = 0, sampled_seconds = 0;
  };
  std::map<std::string_view, Totals> totals;
  {
    const std::lock_guard lock(bookkeeping_mutex);
    report.modules = samples->modules.modules();
    if (report.modules.empty()) return;
    for (const auto& [hash, stack] : samples->by_hash) {
      report.stacks.push_back({stack.routine, stack.ns / 1e9, stack.frames});
      totals[stack.routine].sampled_seconds += stack.ns / 1e9;
    }
  }
  for (const ReportRow& row : report.rows) {
    if (!row.nested) totals[row.routine].booked_seconds += row.seconds;
  }
  for (CallStack& stack : report.stacks) {
    const Totals& its = totals[stack.routine];
    stack.seconds *= its.booked_seconds / its.sampled_seconds;
  }
  for (const auto& [routine, its] : totals) {
    if (its.sampled_seconds == 0) report.stacks.push_back({std::string(routine), its.booked_seconds, {}});
  }
  std::ranges::sort(report.stacks, std::greater{}, &CallStack::seconds);
}

}  // namespace shunt
