// Built without exceptions, as request.cpp is.
#include "shim/host/precautions.hpp"

#include <dlfcn.h>
#include <pthread.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <mutex>
#include <string_view>

#include "backends/library/private_space.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/pool/loader_lock.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/growing_list.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "policy/model/host_threads.hpp"
#include "shim/dispatch/others.hpp"
#include "shim/host/lookup.hpp"

namespace shunt {

// One for each library, which may stand behind several hosts.
struct Precautions {
  enum class Kind : uint8_t {
    shared_count,  // OpenBLAS over POSIX threads has one count for the process
    openmp_count,  // these two have one for each thread
    mkl_count,
    openmp_levels,  // BLIS names its team's size, so only a limit of 0 levels keeps it alone
    turns,
    private_space,
  };

  Precautions(Kind kind, void* set, int (*get)()) : kind(kind), set(set), get(get) {}

  // The count that keeps a call on its own thread.
  int alone() const { return kind == Kind::openmp_levels ? 0 : 1; }
  void set_count(int count) const { reinterpret_cast<void (*)(int)>(set)(count); }

  const Kind kind;
  void* const set;
  int (*const get)();
  Door door;
  std::mutex mutex;
  std::atomic<pthread_t> first_caller{};
  std::atomic<bool> has_several_callers{false};
  std::atomic<int> shared_count{0};  // the program's, while calls run alone
  // For OpenBLAS over OpenMP, which has a count for the process too: that, and both as they were last seen.
  std::atomic<int (*)()> get_shared{nullptr};
  std::atomic<int> last_own{0}, last_shared{0};
  std::atomic<bool> is_contested{false};
  // Under the mutex.
  int lone_calls = 0;
  bool has_ended_repeats = false;
};

namespace {

using Kind = Precautions::Kind;

GrowingList<Precautions> libraries;

// One that a thread is taking now.
struct Taken {
  Precautions* precautions;
  int programs_count;
  const Taken* outer;
};
[[gnu::tls_model("initial-exec")]] constinit thread_local const Taken* innermost_taken = nullptr;

const Taken* taken_by_this_thread(const Precautions& precautions) {
  const Taken* taken = innermost_taken;
  while (taken != nullptr && taken->precautions != &precautions) taken = taken->outer;
  return taken;
}

Precautions* library_of(Kind kind, void* set, int (*get)()) {
  if (set == nullptr) return nullptr;
  const auto is_it = [&](Precautions& each) { return each.kind == kind && each.set == set; };
  if (libraries.find(is_it) == nullptr) libraries.add(kind, set, get);
  // Threads that come at once all take the oldest.
  Precautions* oldest = nullptr;
  libraries.for_each([&](Precautions& each) { oldest = is_it(each) ? &each : oldest; });
  return oldest;
}

const Routine* routine_of(const Symbol& symbol) {
  return symbol.id < first_forwarded_id ? &routines[symbol.id / 2] : nullptr;
}

// The rest of OpenBLAS's LAPACK is Netlib's, whose inner calls take their own turns. It must not hold one
// meanwhile: it may call the program back.
bool is_openblass_own(const Symbol& symbol) {
  const Routine* routine = routine_of(symbol);
  if (routine != nullptr && routine->operation->level != Level::lapack) return true;
  constexpr std::array<std::string_view, 11> rewritten{"getf2", "getrf", "getrs", "gesv",  "laswp", "potf2",
                                                       "potrf", "lauum", "trti2", "trtri", "trtrs"};
  return std::ranges::find(rewritten, std::string_view(symbol.routine + 1)) != rewritten.end();
}

bool is_only_caller(Precautions& precautions) {
  if (precautions.has_several_callers) return false;
  pthread_t first = precautions.first_caller;
  if (first == pthread_t{} && precautions.first_caller.compare_exchange_strong(first, pthread_self()))
    return true;
  if (first == pthread_self()) return true;
  precautions.has_several_callers = true;
  return false;
}

// OpenBLAS over OpenMP makes the process's count follow each caller's, and frees buffers as it does. So calls
// go wrong once another thread sets the count, or callers have different ones.
bool is_count_contested(Precautions& precautions) {
  const auto get_shared = precautions.get_shared.load();
  if (get_shared == nullptr || precautions.is_contested) return precautions.is_contested;
  const int own = precautions.get(), shared = get_shared();
  if (in_parallel_region() || (own == 1 && precautions.first_caller != pthread_self())) return false;
  const int last_own = precautions.last_own.exchange(own),
            last_shared = precautions.last_shared.exchange(shared);
  if (own == 1) return false;
  const bool is_callers_doing =
      is_only_caller(precautions) && (last_own == 0 || shared == last_own || shared == last_shared);
  if (shared == own || is_callers_doing) return false;
  if (!precautions.is_contested.exchange(true))
    unnoticed([] { log(LogLevel::info, "threads disagree on the host's count, so it now runs on one"); });
  return true;
}

bool has_lost_threads() {
  return std::ranges::any_of(std::array{false, true}, [](bool drop_in) {
    const Front* front = announced_front(drop_in);
    return front != nullptr && *front->has_lost_threads;
  });
}

// The first caller's short repeats take none until there is a second.
void begin_turn(Precautions& precautions) {
  constexpr int64_t patience_ns = 2'000'000'000;
  precautions.mutex.lock();
  if (is_only_caller(precautions) || std::exchange(precautions.has_ended_repeats, true)) return;
  switches.tag += tag::generation;
  unnoticed([] { wait_for_short_calls(patience_ns); });
}

// In the default modes, since OpenBLAS's setter may start its threads.
void lend_shared_count(Precautions& precautions) {
  unnoticed([&] {
    const std::lock_guard lock(precautions.mutex);
    ++precautions.lone_calls;
    if (const int count = precautions.get(); count > 1) {
      precautions.shared_count = count;
      precautions.set_count(1);
    }
  });
}

// A count that another thread has set meanwhile stays.
void return_shared_count(Precautions& precautions) {
  unnoticed([&] {
    const std::lock_guard lock(precautions.mutex);
    if (--precautions.lone_calls > 0 || precautions.shared_count == 0) return;
    if (precautions.get() == 1) precautions.set_count(precautions.shared_count);
    precautions.shared_count = 0;
  });
}

// Takes and gives a count of the thread's own. For MKL, 0 stands for the process's.
int exchange_own_count(const Precautions& precautions, int count) {
  if (precautions.kind == Kind::mkl_count) return reinterpret_cast<int (*)(int)>(precautions.set)(count);
  const int before = precautions.get();
  precautions.set_count(count);
  return before;
}

}  // namespace

Precautions* precautions_for(const Host& host, const SymbolLookup& find) {
  if (host.vendor == Vendor::openblas && host.is_serial) {
    const auto configuration = reinterpret_cast<const char* (*)()>(find("openblas_get_config"));
    const bool has_locks = configuration != nullptr && std::strstr(configuration(), "USE_LOCKING") != nullptr;
    return has_locks ? nullptr : library_of(Kind::turns, find("openblas_get_parallel"), nullptr);
  }
  // Intel's and LLVM's runtimes hand the modes on, and start afresh after a fork.
  const char* theirs = "__kmpc_fork_call";
  const bool has_their_runtime = find(theirs) != nullptr;
  if (host.vendor == Vendor::blis && (!host.is_serial || host.get_threads != nullptr) && !has_their_runtime) {
    return library_of(Kind::openmp_levels, find("omp_set_max_active_levels"),
                      reinterpret_cast<int (*)()>(find("omp_get_max_active_levels")));
  }
  if (host.get_threads == nullptr) return nullptr;
  if (host.vendor == Vendor::openblas &&
      reinterpret_cast<void*>(host.get_threads) == find("openblas_get_num_threads")) {
    // The newer name calls the older one, which a drop-in would take for the program's wish.
    void* older = find("goto_set_num_threads");
    return library_of(Kind::shared_count, older != nullptr ? older : find("openblas_set_num_threads"),
                      host.get_threads);
  }
  if (has_their_runtime) return nullptr;
  if (host.vendor == Vendor::openblas) {
    Precautions* library = library_of(Kind::openmp_count, find("omp_set_num_threads"), host.get_threads);
    if (library != nullptr)
      library->get_shared = reinterpret_cast<int (*)()>(find("openblas_get_num_threads"));
    return library;
  }
  if (host.vendor != Vendor::mkl || symbol_from(RTLD_DEFAULT, theirs) != nullptr) return nullptr;
  Precautions* library = library_of(Kind::mkl_count, find("MKL_Set_Num_Threads_Local"), host.get_threads);
  // So that libmkl_rt binds it now, as in binding.cpp.
  if (library != nullptr) exchange_own_count(*library, exchange_own_count(*library, 1));
  return library;
}

Precautions* precautions_behind(const Door& door) {
  Precautions* library = libraries.add(Kind::private_space, nullptr, nullptr);
  if (library != nullptr) library->door = door;
  return library;
}

bool needs_no_precautions(const Host& host, const Symbol& symbol, const Shape& shape) {
  Precautions* precautions = host.precautions;
  if (precautions == nullptr) return true;
  const Routine* routine = routine_of(symbol);
  const bool tiny = routine != nullptr && stays_on_one_thread(host.vendor, *routine, shape);
  switch (precautions->kind) {
    case Kind::turns:
      return (routine != nullptr && routine->operation->level == Level::blas1) || !is_openblass_own(symbol) ||
             (tiny && is_only_caller(*precautions));
    case Kind::shared_count: return routine != nullptr ? tiny : !is_openblass_own(symbol);
    case Kind::private_space: return false;
    case Kind::openmp_levels: return routine == nullptr || routine->operation->level != Level::blas3;
    default: return tiny;
  }
}

bool would_run_alone(const Host& host) {
  Precautions* precautions = host.precautions;
  if (precautions == nullptr || precautions->get == nullptr) return false;
  if (!has_default_modes() || (precautions->kind == Kind::mkl_count && holds_loader_lock())) return true;
  if (precautions->kind == Kind::openmp_levels && !is_only_caller(*precautions)) return true;
  return precautions->kind != Kind::shared_count && (has_lost_threads() || is_count_contested(*precautions));
}

int programs_count(const Host& host) {
  const Precautions* precautions = host.precautions;
  if (precautions == nullptr) return host.get_threads();
  if (precautions->kind != Kind::shared_count) {
    const Taken* taken = taken_by_this_thread(*precautions);
    return taken != nullptr ? taken->programs_count : host.get_threads();
  }
  const int before = precautions->shared_count, count = host.get_threads();
  return count > 1 ? count : std::max({count, before, precautions->shared_count.load()});
}

void take_precautions(const Host& host, const Symbol& symbol, Errand work) {
  Precautions& precautions = *host.precautions;
  const Kind kind = precautions.kind;
  if (kind == Kind::private_space) static_cast<void>(precautions.door.admit());  // nothing else can serve
  if (!(kind == Kind::turns ? is_openblass_own(symbol) : would_run_alone(host)) ||
      taken_by_this_thread(precautions) != nullptr)
    return work();
  const bool has_count = kind != Kind::turns && host.get_threads != nullptr;
  const Taken taken{&precautions, has_count ? programs_count(host) : 0, innermost_taken};
  int own_count = 0;
  switch (kind) {
    case Kind::turns: begin_turn(precautions); break;
    case Kind::shared_count: lend_shared_count(precautions); break;
    default: own_count = exchange_own_count(precautions, precautions.alone());
  }
  innermost_taken = &taken;
  with_cleanup(work, [&] {
    innermost_taken = taken.outer;
    switch (kind) {
      case Kind::turns: precautions.mutex.unlock(); break;
      case Kind::shared_count: return_shared_count(precautions); break;
      default: exchange_own_count(precautions, own_count);
    }
  });
}

void reset_precautions_in_child() {
  libraries.for_each([](Precautions& each) {
    const bool is_taken = taken_by_this_thread(each) != nullptr;
    if (each.kind == Kind::turns && is_taken) return;
    std::construct_at(&each.mutex);
    if (each.kind != Kind::shared_count) return;
    each.lone_calls = is_taken ? 2 : 1;
    return_shared_count(each);
  });
}

}  // namespace shunt
