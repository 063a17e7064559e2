#include "shim/host/binding.hpp"

#include <array>
#include <functional>
#include <string_view>

#include "backends/library/build_id.hpp"
#include "backends/library/probe.hpp"
#include "backends/machine/asked_threads.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/growing_list.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/host/lookup.hpp"
#include "shim/host/loop_host.hpp"

namespace shunt {
namespace {

struct KnownHost {
  const link_map* object;
  bool has_plain_integers;
  Host host;
};

struct KnownBinding {
  const link_map* caller;
  size_t caller_name_hash;  // since an object that is unloaded can leave its place to another
  uint16_t symbol;
  Binding binding;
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
    if (!host.is_serial) host.get_threads = getter("openblas_get_num_threads");
  } else if (const auto get_threads = getter("MKL_Get_Max_Threads")) {
    host.vendor = Vendor::mkl;
    host.get_threads = get_threads;
  } else if (find("bli_init") != nullptr ||
             (find("ddotsub_") != nullptr && find("dgemm_batch_") != nullptr)) {
    // Debian's build under the name libblas.so.3 hides all of BLIS's own names.
    host.vendor = Vendor::blis;
    host.is_serial = host.asked_threads == 0;
  } else if (find("ddotsub_") != nullptr && find("ATL_dgemm") == nullptr) {
    host.vendor = Vendor::reference;
    host.is_serial = true;
  }
  return host;
}

const Host* host_of(const link_map* object) {
  const KnownHost* known = hosts.find([&](const KnownHost& each) { return each.object == object; });
  if (known == nullptr) {
    const SymbolLookup find = [object](const char* name) { return symbol_behind_fronts(object, name); };
    probing = true;
    const bool plain = probe_integer_width(find) == IntegerWidth::bits32;
    probing = false;
    Host host = describe(find);
    host.build = build_id_of(object->l_name);
    known = hosts.add(KnownHost{object, plain, host});
    guard_forks();
    log(LogLevel::info, "host %s%s", object->l_name,
        plain ? "" : " is only forwarded to: its integers are not 32-bit");
  }
  return known != nullptr && known->has_plain_integers ? &known->host : nullptr;
}

const Host* loop_host(const link_map* caller) {
  static const Host host{
      .vendor = Vendor::reference, .asked_threads = threads_asked_by_environment(), .is_serial = true};
  // Most programs have no OpenMP, and each search for it takes the loader's lock.
  static constinit std::atomic<const link_map*> last_caller{nullptr};
  if (last_caller.exchange(caller) != caller) find_openmp_runtime(caller);
  return &host;
}

}  // namespace

Binding bind(const void* site, const Symbol& symbol) noexcept {
  const link_map* caller = object_at(site);
  if (is_of_loop(symbol)) return {nullptr, loop_host(caller)};
  const size_t name_hash = std::hash<std::string_view>{}(caller != nullptr ? caller->l_name : "");
  GrowingList<KnownBinding>& list = bindings[(name_hash + symbol.id) % bindings.size()];
  const KnownBinding* known = list.find([&](const KnownBinding& each) {
    return each.symbol == symbol.id && each.caller == caller && each.caller_name_hash == name_hash;
  });
  if (known != nullptr) return known->binding;

  void* function = find_host(symbol.name().data(), caller);
  if (probing) return {function, nullptr};
  const Binding binding{function, host_of(object_at(function))};
  find_openmp_runtime(caller);
  list.add(KnownBinding{caller, name_hash, symbol.id, binding});
  return binding;
}

}  // namespace shunt
