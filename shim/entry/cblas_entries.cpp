#include "shim/entry/entries.hpp"
#include "shim/entry/entry.hpp"

namespace shunt {

void* cblas_entry(const Routine& routine) {
  return find_entry(routine, []<size_t R>() -> void* {
    if constexpr (has_entry(routines[R], Abi::cblas)) {
      return reinterpret_cast<void*>(&Entry<R, Abi::cblas>::template enter<>);
    } else {
      return nullptr;
    }
  });
}

}  // namespace shunt
