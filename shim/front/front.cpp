// The code of libshunt.so and of the drop-ins. It needs only libc, and does nothing until the first call.
#include <cxxabi.h>
#include <dlfcn.h>
#include <pthread.h>
#include <sys/single_threaded.h>

#include <array>
#include <atomic>
#include <climits>

#include "backends/machine/cpu.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/uncancelled.hpp"
#include "backends/system/watchers.hpp"
#include "shim/batch/batch.hpp"
#include "shim/engine/engine.hpp"
#include "shim/front/loop_api.hpp"
#include "shim/host/thread_controls.hpp"

#pragma GCC visibility push(default)
extern "C" {
// The reference CBLAS's, which its testers and error handlers read.
int RowMajorStrg;     // NOLINT(readability-identifier-naming)
int CBLAS_CallFromC;  // NOLINT(readability-identifier-naming)
// Exported only so that the fronts of a process share it.
std::atomic<bool> shunt_engine_is_missing;
}
#pragma GCC visibility pop

namespace shunt {
namespace {

// dlsym answers for the object that calls it.
void* look_up(void* handle, const char* name) { return symbol_from(handle, name); }

bool private_path(const char* name, char* path, size_t capacity) {
  std::array<char, 64> relative{};
  std::snprintf(relative.data(), relative.size(), SHUNT_IS_DROP_IN ? "private/%s" : "shunt/private/%s", name);
  return path_beside(reinterpret_cast<void*>(look_up), relative.data(), path, capacity);
}

std::atomic<bool> has_lost_threads{false}, had_threads_at_fork{false};
constexpr Front front{SHUNT_IS_DROP_IN, look_up, private_path, &has_lost_threads};

std::atomic<const Engine*> attached{nullptr};
int64_t loaded_ns = 0;
constinit Watchers watchers;

void attach() {
  const int64_t asked_ns = now_ns();
  std::array<char, PATH_MAX> path{"engine.so"};
  const char* problem = private_path("engine.so", path.data(), path.size())
                            ? problem_with_library(path.data())
                            : "its folder cannot be found";
  if (problem == nullptr) {
    void* handle = dlopen(path.data(), RTLD_NOW | RTLD_NODELETE);
    const auto start = reinterpret_cast<Attach>(handle != nullptr ? dlsym(handle, attach_symbol) : nullptr);
    problem = start != nullptr ? "out of memory" : dlerror();
    if (start != nullptr) attached = start(&front, loaded_ns != 0 ? loaded_ns : asked_ns, asked_ns);
  }
  if (attached != nullptr) watchers.tell_of_call();
  if constexpr (!SHUNT_IS_DROP_IN) settle_loop_debt(attached != nullptr);
  if (attached == nullptr && !shunt_engine_is_missing.exchange(true)) {
    log(LogLevel::error, "calls go straight to the host library: %s: %s", path.data(), problem);
  }
}

// Until the engine is there to guard forks, they and its opening wait for each other, but not for ever.
constexpr int64_t patience_ns = 2'000'000'000;
std::atomic<int> forks{0}, openers{0};
[[gnu::tls_model("initial-exec")]] thread_local const Engine* engine_at_fork = nullptr;

// Takes no lock, since a constructor may call: threads that come at once each open the same engine.
const Engine* open_engine() {
  if (attached != nullptr || shunt_engine_is_missing) return attached;
  const Uncancelled uncancelled;
  const auto enter = [] { return ++openers, forks == 0 || (--openers, false); };
  if (!wait_until(enter, patience_ns)) ++openers;
  attach();
  --openers;
  return attached;
}

void before_fork() {
  const Uncancelled uncancelled;
  ++forks;
  had_threads_at_fork = __libc_single_threaded == 0;
  wait_until([] { return openers == 0; }, patience_ns);
  engine_at_fork = attached;
  if (engine_at_fork != nullptr) engine_at_fork->before_fork();
}

void in_parent() {
  if (engine_at_fork != nullptr) engine_at_fork->in_parent();
  --forks;
}

void in_child() {
  if (had_threads_at_fork) has_lost_threads = true;
  if (engine_at_fork != nullptr) engine_at_fork->in_child();
  forks = openers = 0;
}

[[gnu::constructor]] void on_load() {
  loaded_ns = now_ns();
  watchers.find();
  pthread_atfork(before_fork, in_parent, in_child);
}

// A handler that is added now runs after every other destructor, and so sees their calls.
[[gnu::destructor]] void finish_last() {
  if (const Engine* opened = attached) opened->before_destructors();
  abi::__cxa_atexit(
      [](void*) {
        if (const Engine* opened = attached) opened->finish();
        if (attached == nullptr) watchers.tell_of_end();
      },
      nullptr, nullptr);
}

}  // namespace

const Engine* engine() {
  const Engine* opened = attached;
  if (opened == nullptr) unnoticed([&] { opened = open_engine(); });
  return opened;
}

// For stubs.inc.
extern "C" void* shunt_bind(std::atomic<void*>* target, const char* name, const void* site) {
  void* function = nullptr;
  const Uncancelled uncancelled;
  unnoticed([&] {
    if (const Engine* opened = open_engine()) {
      *target = function = opened->target(name, site);
      return;
    }
    announce(front);
    *target = function = batch_entry(name, serve_by_host);
    if (function == nullptr) *target = function = control_entry(name);
    if (function != nullptr) return;
    function = find_host(name, object_at(site));
    // Under a preload, another caller may have another host.
    if (front.is_drop_in || function == look_up(RTLD_NEXT, name)) *target = function;
  });
  return function;
}

}  // namespace shunt

const char* shunt_version() { return SHUNT_VERSION; }

shunt_status shunt_set_policy(const char* policy) {
  const shunt::Engine* engine = shunt::engine();
  return engine != nullptr ? engine->set_policy(policy) : SHUNT_UNAVAILABLE;
}

shunt_status shunt_set_threads(int threads) {
  const shunt::Engine* engine = shunt::engine();
  return engine != nullptr ? engine->set_threads(threads) : SHUNT_UNAVAILABLE;
}

shunt_status shunt_defer_begin() {
  const shunt::Engine* engine = shunt::engine();
  return engine != nullptr ? engine->defer_begin() : SHUNT_UNAVAILABLE;
}

shunt_status shunt_defer_end() {
  const shunt::Engine* engine = shunt::engine();
  return engine != nullptr ? engine->defer_end() : SHUNT_UNAVAILABLE;
}

// For Fortran's `call`.
extern "C" [[gnu::visibility("default")]] void shunt_defer_begin_() { shunt_defer_begin(); }
extern "C" [[gnu::visibility("default")]] void shunt_defer_end_() { shunt_defer_end(); }
