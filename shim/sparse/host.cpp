#include "shim/sparse/host.hpp"

#include "backends/machine/asked_threads.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/pool/pool.hpp"
#include "backends/system/growing_list.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/uncancelled.hpp"
#include "shim/host/lookup.hpp"
#include "shim/host/precautions.hpp"

namespace shunt {
namespace {

struct KnownSite {
  const void* site;
  const SparseSymbol* symbol;
  SparseHost host;
};

std::array<GrowingList<KnownSite>, 256> sites;

// A library that lacks the older routines still tells the width of the program's integers, and its threads.
const link_map* object_behind(void* function, const SparseSymbol& symbol, const link_map* caller) {
  if (function == nullptr && symbol.routine().family == SparseFamily::old_mkl)
    function = find_loaded_host("mkl_sparse_d_mv", caller);
  return function != nullptr ? object_at(function) : nullptr;
}

void describe(SparseHost& host, const SparseSymbol& symbol, const link_map* caller) {
  host.wide = symbol.is_wide();
  host.function = find_loaded_host(symbol.name().data(), caller);
  const link_map* object = object_behind(host.function, symbol, caller);
  if (object == nullptr) return;
  const SymbolLookup find = [object](const char* name) { return symbol_behind_fronts(object, name); };
  switch (symbol.routine().family) {
    case SparseFamily::cxsparse: host.library = describe_cxsparse(find, symbol); break;
    case SparseFamily::cholmod: host.library = describe_cholmod(find, symbol); break;
    default: host.library = describe_mkl(find, symbol);
  }
  log(LogLevel::info, "host %s of %s%s", object->l_name, symbol.name().data(),
      host.library != nullptr ? "" : " is only forwarded to: Shunt does not know its structures");
  if (host.library == nullptr) return;
  host.wide = host.library->wide;
  host.threading.get_threads = host.library->get_threads;
  if (host.threading.get_threads == nullptr) return;
  host.threading.precautions =
      precautions_for({.vendor = Vendor::mkl, .get_threads = host.library->get_threads}, find);
}

SparseHost host_of(const void* site, const SparseSymbol* symbol) {
  GrowingList<KnownSite>& list = sites[reinterpret_cast<uintptr_t>(site) * 0x9e3779b97f4a7c15 >> 56];
  const KnownSite* known =
      list.find([&](const KnownSite& each) { return each.site == site && each.symbol == symbol; });
  if (known != nullptr) [[likely]]
    return known->host;
  SparseHost host;
  const Uncancelled uncancelled;
  unnoticed([&] {
    const link_map* caller = object_at(site);
    host.threading.asked_threads = threads_asked_by_environment();
    find_openmp_runtime(caller);
    try {
      if (symbol != nullptr) describe(host, *symbol, caller);
      list.add(KnownSite{site, symbol, host});
    } catch (const std::bad_alloc&) {  // NOLINT(bugprone-empty-catch)
      // This call is only forwarded, and the next one looks again.
    }
  });
  return host;
}

}  // namespace

SparseHost bind_sparse(const void* site, const SparseSymbol& symbol) noexcept {
  return host_of(site, &symbol);
}

SparseHost no_sparse_host(const void* site) noexcept { return host_of(site, nullptr); }

}  // namespace shunt
