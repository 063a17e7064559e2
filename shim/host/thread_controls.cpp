#include "shim/host/thread_controls.hpp"

#include <sched.h>

#include <algorithm>
#include <atomic>
#include <cstdlib>
#include <cstring>

#include "backends/machine/asked_threads.hpp"
#include "backends/system/loader.hpp"
#include "shim/host/lookup.hpp"
#include "shim/host/system_hosts.hpp"

namespace shunt {
namespace {

std::atomic<int> chosen_count{0};

// Those of the library that has the drop-in's dgemm. Each may be null.
std::atomic<void (*)(int64_t)> hosts_setter{nullptr};
std::atomic<int (*)()> hosts_getter{nullptr};

int get_processors() {
  cpu_set_t mask;
  return sched_getaffinity(0, sizeof mask, &mask) == 0 ? CPU_COUNT(&mask) : 1;
}

int get_count() {
  if (const auto get = hosts_getter.load()) return get();
  if (chosen_count > 0) return chosen_count;
  for (const char* name : thread_count_variables) {
    const char* value = std::getenv(name);
    const long count = value != nullptr ? std::strtol(value, nullptr, 10) : 0;
    if (count > 0) return static_cast<int>(std::min<long>(count, most_threads));
  }
  return get_processors();
}

// OpenBLAS's setter calls the older one, and that comes back here.
void set_count(int count) {
  chosen_count = std::clamp(count, 0, most_threads);
  // A threaded OpenBLAS has its own idea of a count below 1.
  if (const auto set = hosts_setter.load()) set(count > 0 || hosts_getter != nullptr ? count : get_count());
}

std::atomic<void (*)(int)> hosts_older_setter{nullptr};

void set_count_as_goto(int count) {
  const auto set = hosts_older_setter.load();
  if (set == nullptr) return set_count(count);
  chosen_count = std::clamp(count, 0, most_threads);
  set(count);
}

void set_count_from_fortran(const int* count) { set_count(*count); }

// In OpenBLAS too this is the count of the whole process.
int exchange_count(int count) {
  const int before = get_count();
  set_count(count);
  return before;
}

int uses_posix_threads() { return 1; }
const char* own_configuration() { return "Shunt " SHUNT_VERSION; }
const char* unknown_core() { return "Unknown"; }

}  // namespace

void* control_entry(const char* name) {
  const auto* control =
      std::ranges::find_if(thread_controls, [&](const char* each) { return std::strcmp(each, name) == 0; });
  if (control == thread_controls.end()) return nullptr;
  const link_map* host = object_at(system_symbol("dgemm_"));
  const auto find = [&](std::initializer_list<const char*> names) -> void* {
    for (const char* each : names) {
      if (void* symbol = host != nullptr ? symbol_behind_fronts(host, each) : nullptr) return symbol;
    }
    return nullptr;
  };
  hosts_setter = reinterpret_cast<void (*)(int64_t)>(
      find({"openblas_set_num_threads", "MKL_Set_Num_Threads", "bli_thread_set_num_threads"}));
  hosts_older_setter = reinterpret_cast<void (*)(int)>(find({"goto_set_num_threads"}));
  // A serial OpenBLAS would answer 1, whatever was set.
  const auto threading = reinterpret_cast<int (*)()>(find({"openblas_get_parallel"}));
  if (threading != nullptr && threading() != 0)
    hosts_getter = reinterpret_cast<int (*)()>(find({"openblas_get_num_threads"}));

  const auto own = [](auto* function) { return reinterpret_cast<void*>(function); };
  const auto hosts_or = [&](auto* function) {
    return find({name}) != nullptr ? find({name}) : own(function);
  };
  const std::array<void*, thread_controls.size()> entries{own(set_count),
                                                          own(set_count_from_fortran),
                                                          own(exchange_count),
                                                          own(set_count_as_goto),
                                                          own(get_count),
                                                          own(get_count),
                                                          hosts_or(get_processors),
                                                          hosts_or(get_processors),
                                                          hosts_or(get_processors),
                                                          hosts_or(uses_posix_threads),
                                                          hosts_or(uses_posix_threads),
                                                          hosts_or(own_configuration),
                                                          hosts_or(unknown_core)};
  return entries[control - thread_controls.begin()];
}

int threads_set_on_drop_in() { return chosen_count.load(std::memory_order_relaxed); }

}  // namespace shunt
