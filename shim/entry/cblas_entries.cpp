#include "shim/entry/entry.hpp"

namespace shunt {

EntryPoints cblas_entry(const Routine& routine) {
  return find_entry(routine, []<size_t R>() -> EntryPoints {
    if constexpr (has_entry(routines[R], Abi::cblas)) {
      return Entry<R, Abi::cblas>::points();
    } else {
      return {};
    }
  });
}

}  // namespace shunt
