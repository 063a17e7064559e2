// Between callers with 64-bit integers and plans, which have 32-bit ones. On both architectures the low half
// comes first, so an integer that fits is read where it lies. Only what a plan writes has to be converted.
#pragma once

#include <cstring>

#include "shim/dispatch/slot.hpp"

namespace shunt {

constexpr bool fits_32_bits(int64_t value) { return value == static_cast<int32_t>(value); }

// Fortran's integers may be aligned to 4 bytes only.
[[gnu::always_inline]] inline int64_t integer_at(const void* address, bool wide) {
  if (!wide) return *static_cast<const int32_t*>(address);
  int64_t value = 0;
  std::memcpy(&value, address, sizeof value);
  return value;
}

// An array of 64-bit integers has been written as if it had 32-bit ones.
inline void widen(void* array, int64_t count = 1) {
  auto* bytes = static_cast<char*>(array);
  for (int64_t i = count - 1; i >= 0; --i) {
    const int64_t value = integer_at(bytes + i * sizeof(int32_t), false);
    std::memcpy(bytes + i * sizeof value, &value, sizeof value);
  }
}

// A site that calls through a pointer can reach several families, and each needs its own slots and repeats.
[[gnu::always_inline]] inline SlotKey key_for_family(SlotKey key, Naming naming) {
  key.k_and_ku ^= static_cast<uint64_t>(naming) << 60;
  return key;
}

constexpr uint64_t repeat_tag(size_t id, Naming naming) {
  return uint64_t{id} << 32 | static_cast<uint64_t>(naming) << 1 | tag::repeatable;
}

constexpr Naming naming_of(const Repeat& repeat) { return static_cast<Naming>(repeat.tag >> 1 & 7); }

// Also keeps sizes apart of which a key holds only the low half.
[[gnu::always_inline]] inline SlotKey key_for_family(SlotKey key, Naming naming, const Shape& shape) {
  if (!fits_32_bits(shape.m) || !fits_32_bits(shape.n) || !fits_32_bits(shape.k)) [[unlikely]] {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    key.tag = (key.tag | tag::host_only) & ~tag::merged;
    key.m_and_n = shape.m * odd + shape.n;
    key.k_and_ku = (shape.k + 1) * odd;
  }
  return key_for_family(key, naming);
}

}  // namespace shunt
