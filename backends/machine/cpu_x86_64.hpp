// The part of cpu.hpp that is written for x86-64.
#pragma once

// glibc 2.36 uses C's _Bool in the header below, and only GCC gives C++ that name.
#define _Bool bool  // NOLINT(bugprone-reserved-identifier)
#include <sys/platform/x86.h>
#include <xmmintrin.h>

#include <cstdint>

namespace shunt {

// By glibc's word, so that GLIBC_TUNABLES can switch a unit off.
inline bool has_avx2() { return CPU_FEATURE_ACTIVE(AVX2) && CPU_FEATURE_ACTIVE(FMA); }

inline bool has_avx512() {
  return has_avx2() && CPU_FEATURE_ACTIVE(AVX512F) && CPU_FEATURE_ACTIVE(AVX512VL) &&
         CPU_FEATURE_ACTIVE(AVX512BW) && CPU_FEATURE_ACTIVE(AVX512DQ);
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

}  // namespace shunt
