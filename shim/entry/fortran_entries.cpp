#include "shim/entry/entry.hpp"

namespace shunt {
namespace {

// Takes the five arguments of gfortran's convention, or the six of Intel's. None can be read before it is
// known which.
template <size_t R>
[[gnu::noipa]] Result<R> search_complex_dot(void* a, void* b, void* c, void* d, void* e, void* f) {
  const void* site = __builtin_return_address(0);
  constexpr Symbol symbol = symbol_of(routines[R], Abi::fortran);
  if (!convention_at(site, symbol).hides_result) return Entry<R, Abi::fortran>::search(site, a, b, c, d, e);
  const Call call{.routine = &routines[R], .n = *static_cast<const int32_t*>(b)};
  serve({symbol, key_of(call, false, symbol, site), shape_of(call)}, [&](void* function) {
    reinterpret_cast<void (*)(void*, void*, void*, void*, void*, void*)>(function)(a, b, c, d, e, f);
  });
  return {};
}

}  // namespace

EntryPoints fortran_entry(const Routine& routine) {
  return find_entry(routine, []<size_t R>() -> EntryPoints {
    if constexpr (is_complex_dot(routines[R])) {
      return Entry<R, Abi::fortran>::template points<search_complex_dot<R>>();
    } else {
      return Entry<R, Abi::fortran>::points();
    }
  });
}

}  // namespace shunt
