// The host's Fortran routine, for a call that came by any ABI.
#pragma once

#include "backends/system/loader.hpp"
#include "shim/host/binding.hpp"
#include "shim/host/lookup.hpp"

namespace shunt {

// `binding` is that of `symbol`. Null if the host has only CBLAS. May use the dynamic loader.
inline void* fortran_function(const Binding& binding, const Symbol& symbol, const Routine& routine) {
  if (symbol.abi == Abi::fortran) return binding.function;
  return symbol_behind_fronts(object_at(binding.function),
                              symbol_of(routine, Abi::fortran, symbol.naming).name().data());
}

}  // namespace shunt
