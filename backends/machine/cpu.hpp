// All that the C++ code knows of the processor: its vector units and its floating-point state.
#pragma once

#include <cstdint>

#include "backends/system/kept_errno.hpp"

#if defined(__x86_64__)
#include "backends/machine/cpu_x86_64.hpp"
#elif defined(__aarch64__)
#include "backends/machine/cpu_aarch64.hpp"
#else
#error "Shunt is written for x86-64 and AArch64"
#endif

namespace shunt {

// The basic unit is SSE2, or NEON.
enum class VectorUnit : uint8_t { basic, avx2, avx512 };

inline VectorUnit vector_unit() {
  if (has_avx512()) return VectorUnit::avx512;
  return has_avx2() ? VectorUnit::avx2 : VectorUnit::basic;
}

// Runs Shunt's own bookkeeping, which must not throw, so that the program sees no trap, flag or errno from
// it.
template <class Work>
void unnoticed(Work work) {
  const KeptErrno kept;
  const FloatState saved = FloatState::current();
  FloatState().install();
  // Out of line, or the compiler could move its arithmetic past the change of state.
  [&]() __attribute__((noinline)) { work(); }
  ();
  saved.install();
}

}  // namespace shunt
