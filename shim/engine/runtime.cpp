#include "shim/engine/runtime.hpp"

#include <algorithm>
#include <memory>
#include <string>

#include "backends/machine/budget.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/machine/load.hpp"
#include "backends/machine/quietly.hpp"
#include "backends/pool/affordable.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/text.hpp"
#include "policy/schedule/mode_cache.hpp"
#include "policy/variables/variables.hpp"
#include "shim/dispatch/slot.hpp"
#include "shim/entry/entries.hpp"

namespace shunt {
namespace {

// Reads `value` as the variable would be read, and hands the settings to `use`.
template <class Use>
shunt_status change(std::string_view name, std::string_view value, const Settings& from_environment,
                    Use use) {
  shunt_status status = SHUNT_UNAVAILABLE;
  unnoticed([&] {
    try {
      Settings settings = from_environment;
      const Variable& variable = *std::ranges::find(variables(), name, &Variable::name);
      if (const auto complaint = apply(variable, value, settings)) {
        log(LogLevel::warn, "%s", complaint->c_str());
        status = SHUNT_BAD_ARGUMENT;
        return;
      }
      use(settings);
      switches.tag += tag::generation;
      status = SHUNT_OK;
    } catch (const std::exception&) {
      status = SHUNT_UNAVAILABLE;
    }
  });
  return status;
}

// The rest of the policy still holds.
void warn_of_idle_overrides(const PolicyRules& policy) {
  std::string idle;
  for (const PolicyRules::Override& each : policy.overrides) {
    if (!matches_a_routine(each.pattern.c_str())) idle.append(idle.empty() ? "" : ", ").append(each.pattern);
  }
  if (idle.empty()) return;
  log(LogLevel::warn, "SHUNT_POLICY accepts names such as dgemm or ?gemm; no routine matches %s",
      idle.c_str());
}

}  // namespace

Runtime::Runtime(const Settings& settings)
    : settings_(settings),
      cores_(usable_cores()),
      affordable_threads_(affordable_threads()),
      chooser_(settings),
      threads_(settings.threads) {
  warn_of_idle_overrides(settings.policy);
  set_mode_chooser(mode_by_network);
}

Choice Runtime::choose(const Call& call, const Situation& situation) noexcept try {
  return host_only_ ? Choice{} : chooser_.choose(call, situation);
} catch (const std::exception&) {
  return {};
}

Situation Runtime::situation(const Host& host, const Routine& routine, bool settled) const {
  Situation now = situation(host, chooser_.mode_of(routine) == Mode::learn && !settled);
  now.settled = settled;
  return now;
}

Situation Runtime::situation(const Host& host, bool adapts) const {
  const int asked = threads_asked_of(host);
  const int offered = asked > 0 ? asked : cores_;
  const int chosen = threads_.load(std::memory_order_relaxed);
  if (cores_ > 1) watch_load();
  // Inside the program's own team, or on a busy machine, the pool runs a plan's tiles in turn. `static` keeps
  // them, for their bits.
  const bool in_team = adapts && in_parallel_region();
  const int usable = adapts ? std::min(cores_, spare_cores()) : cores_;
  return {.host = host.vendor,
          .host_build = host.build,
          .host_threads = host.is_serial ? 1 : offered,
          .threads = in_team ? 1 : std::min(affordable_threads_, thread_budget(chosen, asked, usable))};
}

shunt_status Runtime::set_policy(const char* text) noexcept {
  return change("SHUNT_POLICY", text != nullptr ? text : "", settings_, [&](const Settings& settings) {
    const std::lock_guard lock(changing_policy_);
    chooser_.set_policy(settings.policy);
    rules_ = settings.policy;
    forget_rulings();
    if (text != nullptr) warn_of_idle_overrides(settings.policy);
  });
}

shunt_status Runtime::set_threads(int threads) noexcept {
  return change("SHUNT_THREADS", threads != 0 ? std::to_string(threads) : "", settings_,
                [&](const Settings& settings) { threads_ = settings.threads; });
}

bool Runtime::retire(const Routine& routine, const Backend& backend) {
  if (!chooser_.adviser().retire(routine, backend)) return false;
  switches.tag += tag::generation;
  return true;
}

bool Runtime::retire(const SparseRoutine& routine) {
  const std::lock_guard lock(changing_policy_);
  forget_rulings();
  return !std::exchange(retired_[&routine - sparse_routines.data()], true);
}

const SparseRuling* Runtime::make_ruling(const SparseRoutine& routine) noexcept {
  if (host_only_) return nullptr;
  const SparseRuling* ruling = nullptr;
  quietly([&] {
    const std::lock_guard lock(changing_policy_);
    const size_t index = &routine - sparse_routines.data();
    if (!planner_) planner_ = std::make_unique<sparse::Planner>(chooser_.adviser());
    const std::string name = retired_[index] ? "host" : rules_.policy_for(routine.name.data());
    const Mode mode = name == "host" ? Mode::host : name == "auto" ? Mode::learn : Mode::fixed;
    ruling =
        &rulings_by_policy_.try_emplace(name, SparseRuling{planner_->rule_named(name), mode}).first->second;
    rulings_[index] = ruling;
  });
  return ruling;
}

void Runtime::forget_rulings() {
  for (std::atomic<const SparseRuling*>& ruling : rulings_) ruling = nullptr;
}

void Runtime::finish() noexcept {
  unnoticed([&] {
    try {
      if (const std::unique_lock lock(changing_policy_, std::try_to_lock); lock && !host_only_)
        chooser_.finish();
    } catch (const std::exception& error) {
      log(LogLevel::info, "cannot store what was learned: %s", error.what());
    }
  });
}

void Runtime::continue_in_child(bool torn) {
  std::construct_at(&changing_policy_);
  if (!torn) return;
  host_only_ = true;
  forget_rulings();
  switches.tag += tag::generation;
}

}  // namespace shunt
