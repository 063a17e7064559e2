#include "backends/library/probe.hpp"
#include "shim/dispatch/fork_gate.hpp"
#include "shim/entry/entries.hpp"
#include "shim/entry/entry.hpp"

namespace shunt {
namespace {

// Whether the host of a call site returns complex values through a hidden first argument, as the caller then
// expects. No argument can be read before this is known.
bool hides_result(const void* site, const Symbol& symbol) {
  static std::array<std::atomic<uintptr_t>, 128> answers;  // each a site, with its answer as a last bit
  const auto address = reinterpret_cast<uintptr_t>(site);
  std::atomic<uintptr_t>& place = answers[address % (answers.size() - 1)];
  uintptr_t answer = place.load(std::memory_order_relaxed);
  if (answer >> 1 != address) [[unlikely]] {
    between_forks(
        [&] { answer = address << 1 | (probe_hidden_result(bind(site, symbol).function) ? 1 : 0); });
    place.store(answer, std::memory_order_relaxed);
  }
  return (answer & 1) != 0;
}

// Takes the five arguments of gfortran's convention, or the six of Intel's.
template <size_t R>
[[gnu::noipa]] Result<R> search_complex_dot(void* a, void* b, void* c, void* d, void* e, void* f) {
  const void* site = __builtin_return_address(0);
  constexpr Symbol symbol = symbol_of(routines[R], Abi::fortran);
  if (!hides_result(site, symbol)) return Entry<R, Abi::fortran>::search(site, a, b, c, d, e);
  const Call call{.routine = &routines[R], .n = *static_cast<const int32_t*>(b)};
  serve({symbol, key_of(call, false, symbol, site), shape_of(call)}, [&](void* function) {
    reinterpret_cast<void (*)(void*, void*, void*, void*, void*, void*)>(function)(a, b, c, d, e, f);
  });
  return {};
}

}  // namespace

void* fortran_entry(const char* name) {
  return find_entry<Abi::fortran>(name, []<size_t R>() -> void* {
    if constexpr (is_complex_dot(routines[R])) {
      return reinterpret_cast<void*>(&Entry<R, Abi::fortran>::template enter<search_complex_dot<R>>);
    } else {
      return reinterpret_cast<void*>(&Entry<R, Abi::fortran>::template enter<>);
    }
  });
}

}  // namespace shunt
