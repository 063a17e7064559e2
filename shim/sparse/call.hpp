// One sparse call, under any of its routine's names. For sources that are built without exceptions, so that
// those of a host's error handler pass through with no code of ours involved.
#pragma once

#include "backends/system/callback.hpp"
#include "shim/sparse/host.hpp"

namespace shunt {

struct SourceSite;

// What any of the routines returns: an int, a pointer, or nothing.
using Returned = intptr_t;

struct SparseCall {
  const SparseRoutine& routine;
  SparseHost host{};
  // The pointers as they came, and the addresses of the other arguments.
  const void* const* arguments = nullptr;
  Callback<Returned(void* function)> call_with_arguments{};
  const SourceSite* site = nullptr;  // for a report
  bool is_nested = false;
  bool is_hosts_own = false;  // the host made it, inside another call

  bool has_host() const { return host.function != nullptr; }
  Returned forward() const { return call_with_arguments(host.function); }

  template <class T = void>
  T* pointer(size_t place) const {
    return static_cast<T*>(const_cast<void*>(arguments[place]));
  }
  int32_t option(size_t place) const { return *pointer<int32_t>(place); }
  int64_t integer(size_t place) const { return host.wide ? *pointer<int64_t>(place) : option(place); }
};

// Completes the thread's deferred calls, holds off forks, finds the host of `symbol` if there is one, and
// then lets `serve` have the call. It keeps errno.
Returned enter_sparse(SparseCall& call, const void* site, const SparseSymbol* symbol,
                      Callback<Returned(const SparseCall&)> serve);

// Runs a call's plans or conversions, on a stack of Shunt's if the thread's own is small.
void with_enough_stack(Callback<void()> work);

Returned serve_mkl(const SparseCall& call);
Returned serve_old_mkl(const SparseCall& call);
Returned serve_cxsparse(const SparseCall& call);
Returned serve_cholmod(const SparseCall& call);

// For a call that needs a library which is not loaded. Says so, once.
void complain_of_no_host(const SparseCall& call);

}  // namespace shunt
