// The part of cpu.hpp that is written for AArch64.
#pragma once

#include <cstdint>

namespace shunt {

inline bool has_avx512() { return false; }
inline bool has_avx2() { return false; }
inline bool is_intel() { return false; }

// Most cores take `yield` as no instruction at all, while this one stalls as x86's `pause` does.
inline void spin_pause() { asm volatile("isb" ::: "memory"); }

// The rounding and flush-to-zero modes, the enabled traps (FPCR) and the raised flags (FPSR) of one thread.
class FloatState {
 public:
  static FloatState current() {
    uint64_t status = 0;
    asm volatile("mrs %0, fpsr" : "=r"(status)::"memory");
    return {current_control(), status};
  }
  FloatState() = default;

  void install() const {
    // A write to FPCR can drain the pipeline, and the modes seldom change.
    if (current_control() != control_) asm volatile("msr fpcr, %0" ::"r"(control_) : "memory");
    asm volatile("msr fpsr, %0" ::"r"(status_) : "memory");
  }

  // The same modes, with no trap enabled and no flag raised.
  FloatState quiet() const { return {control_ & ~traps, status_ & ~flags}; }
  FloatState with_no_flags() const { return {control_, status_ & ~flags}; }
  FloatState with_flags_of(FloatState other) const { return {control_, status_ | (other.status_ & flags)}; }

  bool operator==(const FloatState&) const = default;

 private:
  FloatState(uint64_t control, uint64_t status) : control_(control), status_(status) {}

  static uint64_t current_control() {
    uint64_t control = 0;
    asm volatile("mrs %0, fpcr" : "=r"(control)::"memory");
    return control;
  }

  static constexpr uint64_t flags = 0x9f;
  static constexpr uint64_t traps = flags << 8;
  uint64_t control_ = 0;
  uint64_t status_ = 0;
};

}  // namespace shunt
