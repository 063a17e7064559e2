// The engine as a front sees it.
#include "shim/engine/engine.hpp"

#include "backends/system/allowance.hpp"
#include "policy/variables/variables.hpp"
#include "shim/defer/batches.hpp"
#include "shim/defer/region.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/dispatch/midway.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/entry/entries.hpp"
#include "shim/host/thread_controls.hpp"
#include "shim/loop/api.hpp"
#include "shim/report/publisher.hpp"

namespace shunt {
namespace {

void* target(const char* name, const void* site) noexcept {
  if (void* entry = routine_entry(name, site)) return entry;
  for (const auto find : {handler_entry, sparse_entry}) {
    if (void* entry = find(name)) return entry;
  }
  if (void* entry = batch_entry(name, serve_batch)) return entry;
  void* auxiliary = nullptr;
  between_forks([&] {
    auxiliary = control_entry(name);
    if (auxiliary == nullptr) auxiliary = find_host_of_drop_in(name);
  });
  return auxiliary;
}

void finish() noexcept {
  static constinit std::atomic<bool> is_finished{false};
  if (is_finished.exchange(true)) return;
  with_others_held([] {
    publish_report();
    if (!Midway::is_this_thread()) runtime->finish();
  });
}

// OpenBLAS's destructor frees what its callers are using. Without Shunt the process ends a moment later,
// before they notice, so nothing slow may come between.
void before_destructors() noexcept {
  if (other_threads_are_calling()) finish();
}

constexpr Engine functions{target,
                           before_destructors,
                           finish,
                           before_fork,
                           after_fork_in_parent,
                           after_fork_in_child,
                           [](const char* policy) noexcept { return runtime->set_policy(policy); },
                           [](int threads) noexcept { return runtime->set_threads(threads); },
                           begin_region,
                           end_region,
                           begin_region_if_useful,
                           &sparse_api,
                           &loop_api};

// Reads settings and looks for files. It must not use the loader, whose lock a waiting thread may hold.
bool start(int64_t loaded_ns, int64_t asked_ns) try {
  // The C++ runtime throws from a pool of 72 KB when memory has run out, and has just asked for that.
  if (!make_heap_room(72 << 10)) return false;
  const Settings settings = settings_from_environment();
  prepare_thread_states();
  runtime = new Runtime(settings);
  start_report(settings, loaded_ns, asked_ns);
  return true;
} catch (const std::exception&) {
  return false;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] const Engine* shunt_attach_1(const Front* front, int64_t loaded_ns,
                                                                       int64_t asked_ns) noexcept {
  announce(*front);
  static const bool started = start(loaded_ns, asked_ns);
  return started ? &functions : nullptr;
}

}  // namespace shunt
