// Keeps a host out of the situations that it is known to get wrong:
// - its threads do not take the caller's rounding and flush-to-zero modes;
// - GNU OpenMP hangs in the child of a fork;
// - OpenBLAS over OpenMP cannot have its count of threads changed during a call;
// - BLIS gives each caller a team, whose members spin for each other without yielding;
// - an OpenBLAS without threads may have no locks either.
// For the last, callers take turns. For the others it runs the call alone, on the caller's thread.
#pragma once

#include "backends/library/probe.hpp"
#include "backends/machine/cpu.hpp"
#include "shim/dispatch/shelter.hpp"
#include "shim/host/binding.hpp"

namespace shunt {

class Door;

inline bool has_default_modes() { return FloatState::current().quiet() == FloatState(); }

// Null if the host needs none, or without memory. The rest of `host` is known.
Precautions* precautions_for(const Host& host, const SymbolLookup& find);

// For a host in the backends' namespace.
Precautions* precautions_behind(const Door& door);

// Whether all calls of this shape's class can do without, whatever happens later. For a routine outside the
// table, that is said of small calls in the default modes.
bool needs_no_precautions(const Host& host, const Symbol& symbol, const Shape& shape);

// Whether a call that this thread made now would run alone.
bool would_run_alone(const Host& host);

// What `host.get_threads` would give if no call were running alone.
int programs_count(const Host& host);

// `work` calls that routine of the host. A handler's exception or longjmp passes through.
void take_precautions(const Host& host, const Symbol& symbol, Errand work);

template <class Work>
void with_precautions(const Host* host, const Symbol& symbol, const Work& work) {
  host != nullptr && host->precautions != nullptr ? take_precautions(*host, symbol, work)
                                                  : static_cast<void>(work());
}

// For the child of a fork: undoes those of the threads that it does not have.
void reset_precautions_in_child();

}  // namespace shunt
