// The scalars of a call. Tests compare bits, so that a signalling NaN raises no flag.
#pragma once

#include <cstring>

#include "backends/routine/fields.hpp"

namespace shunt {

// The program's arrays and scalars may be aligned to 4 bytes only.
template <class T>
using Loose [[gnu::aligned(4)]] = T;

// These serve as real and as complex scalars.
inline constexpr float single_constants[] = {1, 0, 0};
inline constexpr double double_constants[] = {1, 0, 0};

constexpr const void* one_of(Precision p) {
  return is_single(p) ? static_cast<const void*>(single_constants) : double_constants;
}
constexpr const void* zero_of(Precision p) {
  return is_single(p) ? static_cast<const void*>(single_constants + 1) : double_constants + 1;
}

[[gnu::always_inline]] inline bool is_zero(const void* scalar, Precision precision) {
  uint64_t bits[2] = {0, 0};
  with_element_type(precision, [&](auto zero) { std::memcpy(bits, scalar, sizeof zero); });
  const uint64_t magnitude = is_single(precision) ? 0x7fffffff7fffffff : 0x7fffffffffffffff;
  return ((bits[0] | bits[1]) & magnitude) == 0;
}

[[gnu::always_inline]] inline bool is_one(const void* scalar, Precision precision) {
  return with_element_type(
      precision, [&](auto zero) { return std::memcmp(scalar, one_of(precision), sizeof zero) == 0; });
}

// Whether an update is more than C = AB or C += AB.
[[gnu::always_inline]] inline bool is_scaled(const Call& call, Precision precision) {
  return !is_one(call.alpha, precision) || !(is_one(call.beta, precision) || is_zero(call.beta, precision));
}

}  // namespace shunt
