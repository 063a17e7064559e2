// Calls that are alike enough to share one decision: sizes up to 8 exactly, then two classes an octave.
#pragma once

#include <algorithm>
#include <bit>

#include "backends/routine/strides.hpp"

namespace shunt {

constexpr uint8_t size_class(int64_t size) {
  if (size <= 8) return static_cast<uint8_t>(std::max<int64_t>(size, 0));
  const auto below = static_cast<uint64_t>(size - 1);
  const auto octave = static_cast<int>(std::bit_width(below)) - 1;
  return static_cast<uint8_t>(2 * octave + 3 + ((below >> (octave - 1)) & 1));
}

constexpr int64_t largest_in_class(int size_class) {
  return size_class <= 8 ? size_class : int64_t{size_class % 2 == 1 ? 3 : 4} << ((size_class - 3) / 2 - 1);
}

constexpr int64_t typical_size(uint8_t size_class) {
  const int64_t largest = largest_in_class(size_class);
  return size_class <= 8 ? largest : largest - (largest - largest_in_class(size_class - 1)) / 2;
}

// What the leading dimensions do to the caches.
struct Spacing {
  bool spread = false;  // some matrix has gaps as long as its columns, or level 1 has far elements
  // Some matrix has many columns that start in the same few sets of the L1 cache, or level 1 has two far
  // vectors.
  bool aliased = false;

  static constexpr int64_t aliasing_bytes = 1024;
  static constexpr int64_t cache_ways = 8;

  bool operator==(const Spacing&) const = default;
};

inline Spacing spacing_of(const Call& call) {
  Spacing spacing{.spread = far_elements(call) > 0, .aliased = far_elements(call) > call.n};
  const auto [a, b, c] = call.operation().extents(call);
  for (const auto& [arg, extent] : {std::pair{Arg::lda, a}, {Arg::ldb, b}, {Arg::ldc, c}}) {
    const int64_t ld = integer_field(call, arg);
    if (!call.operation().args.has(arg) || extent.columns < 2 || ld < std::max<int64_t>(extent.rows, 1))
      continue;
    spacing.spread |= ld >= 2 * extent.rows;
    spacing.aliased |= extent.columns > Spacing::cache_ways &&
                       ld * element_bytes(call.precision()) % Spacing::aliasing_bytes == 0;
  }
  return spacing;
}

struct ShapeClass {
  const Routine* routine;
  uint32_t flags;
  uint8_t m, n, k, ku;
  bool strided;
  Spacing spacing;

  explicit ShapeClass(const Call& call)
      : routine(call.routine),
        flags(packed_flags(call)),
        m(size_class(call.m)),
        n(size_class(call.n)),
        k(size_class(call.k)),
        ku(size_class(call.ku)),
        strided(is_strided(call)),
        spacing(spacing_of(call)) {}

  // A call from the middle of the class, without data. Decisions rest on it, and not on whichever call came
  // first, so that MPI ranks agree.
  Call typical_call() const {
    return call_of([](uint8_t size) { return typical_size(size); });
  }
  Call largest_call() const {
    return call_of([](uint8_t size) { return largest_in_class(size); });
  }

  // Level 1 on elements that lie pages apart.
  bool is_far() const { return spacing.spread && routine->operation->level == Level::blas1; }

  bool operator==(const ShapeClass&) const = default;

 private:
  Call call_of(int64_t (*size_in)(uint8_t)) const {
    Call call{.routine = routine, .m = size_in(m), .n = size_in(n), .k = size_in(k), .ku = size_in(ku)};
    const Signature& args = call.operation().args;
    for (size_t i = 0; i < args.flags(); ++i) flag_field(call, args[i]) = static_cast<char>(flags >> (8 * i));
    call.x().ld = is_far() ? far_stride_bytes : strided ? 2 : 1;
    call.y().ld = is_far() && !spacing.aliased ? 1 : call.x().ld;
    return call;
  }
};

}  // namespace shunt
