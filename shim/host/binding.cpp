#include "shim/host/binding.hpp"

#include <array>
#include <cstring>
#include <functional>
#include <string_view>

#include "backends/library/build_id.hpp"
#include "backends/library/probe.hpp"
#include "backends/machine/asked_threads.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/growing_list.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/host/lookup.hpp"
#include "shim/host/loop_host.hpp"
#include "shim/host/precautions.hpp"
#include "shim/host/thread_controls.hpp"
#include "shim/host/wide_stand_in.hpp"

namespace shunt {
namespace {

struct KnownHost {
  const link_map* object;
  Naming naming;
  IntegerWidth width;
  Host host;
};

struct KnownBinding {
  const link_map* caller;
  size_t caller_name_hash;  // since an object that is unloaded can leave its place to another
  uint16_t symbol;
  Naming naming;
  Binding binding;
  Convention convention;
};

GrowingList<KnownHost> hosts;
std::array<GrowingList<KnownBinding>, 256> bindings;

// A probe of a library that wraps another may come back here.
thread_local bool probing = false;

Host describe(const SymbolLookup& find) {
  const auto getter = [&](const char* name) { return reinterpret_cast<int (*)()>(find(name)); };
  Host host{.asked_threads = threads_asked_by_environment()};
  if (const auto threading = getter("openblas_get_parallel")) {
    host.vendor = Vendor::openblas;
    host.is_serial = threading() == 0;
    // The OpenMP build follows the runtime's count, which is the one that threadpoolctl sets.
    if (threading() == 2) host.get_threads = getter("omp_get_max_threads");
    if (!host.is_serial && host.get_threads == nullptr) host.get_threads = getter("openblas_get_num_threads");
  } else if (const auto get_threads = getter("MKL_Get_Max_Threads")) {
    host.vendor = Vendor::mkl;
    host.get_threads = get_threads;
    // libmkl_rt binds a function at its first call, and waits for the loader with a lock of its own held. A
    // constructor's call would deadlock with that, and just now none is running on another thread.
    get_threads();
  } else if (find("bli_init") != nullptr ||
             (find("ddotsub_") != nullptr && find("dgemm_batch_") != nullptr)) {
    // Debian's build under the name libblas.so.3 hides all of BLIS's own names.
    host.vendor = Vendor::blis;
    host.is_serial = host.asked_threads == 0;
    host.get_threads = getter("bli_thread_get_num_threads");
  } else if (find("ddotsub_") != nullptr && find("ATL_dgemm") == nullptr) {
    host.vendor = Vendor::reference;
    host.is_serial = true;
  }
  return host;
}

// OpenBLAS's destructor frees the buffers of calls that are still running at the exit, and waits for threads
// that an unfinished call has left waiting. A library that merely has it inside may need its own.
void spare_from_destruction(const SymbolLookup& find) {
  link_map* library = object_at(find("openblas_get_config"));
  if (library == nullptr || std::strstr(basename(library->l_name), "openblas") == nullptr) return;
  cancel_destructors(library);
}

// `naming` is `plain` for either width. Null without memory.
const KnownHost* host_of(const link_map* object, Naming naming) try {
  const KnownHost* known =
      hosts.find([&](const KnownHost& each) { return each.object == object && each.naming == naming; });
  if (known != nullptr) return known;
  const SymbolLookup find_routine = [=](const char* name) {
    return symbol_behind_fronts(object, renamed(name, naming).data());
  };
  // MKL has its routines under two names, and the rest under one.
  const SymbolLookup find = [&](const char* name) {
    void* symbol = find_routine(name);
    return symbol != nullptr || !is_renamed(naming) ? symbol : symbol_behind_fronts(object, name);
  };
  probing = true;
  const IntegerWidth width = probe_integer_width(find_routine);
  probing = false;
  Host host = describe(find);
  host.build = build_id_of(object->l_name);
  host.is_wide = width == IntegerWidth::bits64;
  host.precautions = precautions_for(host, find);
  known = hosts.add(KnownHost{object, naming, width, host});
  book_host(object->l_name, find);
  guard_forks();
  spare_from_destruction(find);
  log(LogLevel::info, "host %s%s", object->l_name,
      width == IntegerWidth::unknown ? " is only forwarded to: the width of its integers is not known"
      : host.is_wide                 ? ", with 64-bit integers"
                                     : "");
  return known;
} catch (const std::bad_alloc&) {
  return nullptr;
}

const Host* loop_host(const link_map* caller) {
  static const Host host{
      .vendor = Vendor::reference, .asked_threads = threads_asked_by_environment(), .is_serial = true};
  // Most programs have no OpenMP, and each search for it takes the loader's lock.
  static constinit std::atomic<const link_map*> last_caller{nullptr};
  if (last_caller.exchange(caller) != caller) find_openmp_runtime(caller);
  return &host;
}

KnownBinding resolve(const link_map* caller, const Symbol& symbol) {
  const size_t name_hash = std::hash<std::string_view>{}(caller != nullptr ? caller->l_name : "");
  GrowingList<KnownBinding>& list = bindings[(name_hash + symbol.id) % bindings.size()];
  const KnownBinding* known = list.find([&](const KnownBinding& each) {
    return each.symbol == symbol.id && each.naming == symbol.naming && each.caller == caller &&
           each.caller_name_hash == name_hash;
  });
  if (known != nullptr) return *known;

  void* function = find_loaded_host(symbol.name().data(), caller);
  // A weak reference finds a renamed routine in the preload alone. The system's plain one stands in: a 32-bit
  // one, if it is known which arguments are integers.
  Symbol served = symbol;
  if (!is_renamed(symbol.naming) ||
      (function == nullptr && (!is_wide(symbol.naming) || symbol.id < first_forwarded_id)))
    served.naming = Naming::plain;
  if (function == nullptr && is_renamed(served.naming)) {
    const Binding binding = wide_stand_in(Symbol{symbol.routine, symbol.id}.name().data());
    const KnownBinding found{caller, name_hash, symbol.id, symbol.naming, binding, {true, false, false}};
    if (binding.function != nullptr) return list.add(found), found;
  }
  if (function == nullptr) function = find_host_of_drop_in(served.name().data());
  KnownBinding found{caller, name_hash, symbol.id, symbol.naming, {function, nullptr}, {}};
  found.convention.is_wide = is_wide(symbol.naming);
  if (probing) return found;

  const KnownHost* host = host_of(object_at(function), served.naming);
  if (host != nullptr && host->width != IntegerWidth::unknown) {
    found.convention.is_wide = host->host.is_wide;
    found.convention.is_narrowed = is_renamed(symbol.naming) && served.naming != symbol.naming &&
                                   is_wide(symbol.naming) && !host->host.is_wide;
    if (host->host.is_wide == is_wide(symbol.naming) || found.convention.is_narrowed)
      found.binding.host = &host->host;
  }
  find_openmp_runtime(caller);
  list.add(found);
  return found;
}

// Each is a site, a symbol and its family, and then the three answers as bits.
std::array<std::atomic<uint64_t>, 1024> conventions;

[[gnu::noinline]] uint64_t find_convention(const void* site, const Symbol& symbol) {
  uint64_t answers = 0;
  between_forks([&] {
    const KnownBinding known = resolve(object_at(site), symbol);
    const bool returns_complex = symbol.abi == Abi::fortran && symbol.id < first_forwarded_id &&
                                 is_complex_dot(routines[symbol.id / 2]);
    answers = (known.convention.is_wide ? 1 : 0) | (known.convention.is_narrowed ? 4 : 0) |
              (returns_complex && probe_hidden_result(known.binding.function) ? 2 : 0);
  });
  return answers;
}

}  // namespace

int threads_asked_of(const Host& host) {
  // BLIS 0.9 answers -1 until it is given a count.
  int count = host.get_threads != nullptr ? programs_count(host) : 0;
  if (count <= 0) count = threads_set_on_drop_in();
  return count > 0 ? count : host.asked_threads;
}

Binding bind(const void* site, const Symbol& symbol) noexcept {
  const link_map* caller = object_at(site);
  return is_of_loop(symbol) ? Binding{nullptr, loop_host(caller)} : resolve(caller, symbol).binding;
}

Convention convention_at(const void* site, const Symbol& symbol) noexcept {
  constexpr int answer_bits = 3, question_bits = 14;
  const uint64_t question = (reinterpret_cast<uintptr_t>(site) << question_bits |
                             (symbol.id * naming_count + static_cast<size_t>(symbol.naming)))
                            << answer_bits;
  std::atomic<uint64_t>& place = conventions[question * 0x9e3779b97f4a7c15 >> 54];
  uint64_t answers = place.load(std::memory_order_relaxed) ^ question;
  if (answers >> answer_bits != 0) [[unlikely]] {
    answers = find_convention(site, symbol);
    if (!probing) place.store(question | answers, std::memory_order_relaxed);
  }
  return {(answers & 1) != 0, (answers & 2) != 0, (answers & 4) != 0};
}

}  // namespace shunt
