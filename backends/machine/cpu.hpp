// All that the C++ code knows of the processor: its vector units and its floating-point state.
#pragma once

#include <xmmintrin.h>

#include <cerrno>
#include <cstdint>

namespace shunt {

enum class VectorUnit : uint8_t { basic, avx2, avx512 };

inline VectorUnit vector_unit() {
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512bw") && __builtin_cpu_supports("avx512dq")) {
    return VectorUnit::avx512;
  }
  return __builtin_cpu_supports("avx2") && __builtin_cpu_supports("fma") ? VectorUnit::avx2
                                                                         : VectorUnit::basic;
}

inline bool is_intel() { return __builtin_cpu_is("intel"); }

inline void spin_pause() { _mm_pause(); }

// The rounding and flush-to-zero modes, the trap masks and the raised flags of one thread.
class FloatState {
 public:
  static FloatState current() { return FloatState(_mm_getcsr()); }
  FloatState() = default;

  void install() const { _mm_setcsr(bits_); }

  // The same modes, with no trap enabled and no flag raised.
  FloatState quiet() const { return FloatState((bits_ | trap_masks) & ~flags); }
  FloatState with_no_flags() const { return FloatState(bits_ & ~flags); }
  FloatState with_flags_of(FloatState other) const { return FloatState(bits_ | (other.bits_ & flags)); }

  bool operator==(const FloatState&) const = default;

 private:
  explicit FloatState(uint32_t bits) : bits_(bits) {}

  static constexpr uint32_t flags = 0x3f;
  static constexpr uint32_t trap_masks = 0x1f80;
  uint32_t bits_ = trap_masks;
};

// Runs Shunt's own bookkeeping, which must not throw, so that the program sees no trap, flag or errno from
// it.
template <class Work>
void unnoticed(Work work) {
  const int saved_errno = errno;
  const FloatState saved = FloatState::current();
  FloatState().install();
  // Out of line, or the compiler could move its arithmetic past the change of state.
  [&]() __attribute__((noinline)) { work(); }
  ();
  saved.install();
  errno = saved_errno;
}

}  // namespace shunt
