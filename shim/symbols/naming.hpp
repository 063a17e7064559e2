// The families of names under which libraries export the same routines.
#pragma once

#include <array>
#include <cstdint>
#include <cstdio>

namespace shunt {

enum class Naming : uint8_t {
  plain,           // dgemm_, cblas_dgemm
  plain_wide,      // the same, where the host has 64-bit integers
  suffixed,        // dgemm_64_, cblas_dgemm64_: NumPy 1's wheels
  scipy,           // scipy_dgemm_, scipy_cblas_dgemm: SciPy's wheels from 1.14 on
  scipy_suffixed,  // scipy_dgemm_64_, scipy_cblas_dgemm64_: NumPy 2's wheels
};

inline constexpr size_t naming_count = 5;
inline constexpr std::array renamings{Naming::suffixed, Naming::scipy, Naming::scipy_suffixed};

constexpr bool is_renamed(Naming naming) { return naming >= Naming::suffixed; }

// Whether integers have 64 bits.
constexpr bool is_wide(Naming naming) { return naming != Naming::plain && naming != Naming::scipy; }

constexpr const char* prefix_of(Naming naming) { return naming >= Naming::scipy ? "scipy_" : ""; }
constexpr const char* suffix_of(Naming naming) { return is_renamed(naming) && is_wide(naming) ? "64_" : ""; }

using SymbolName = std::array<char, 40>;

// A library renames all that it exports, openblas_get_config too.
inline SymbolName renamed(const char* plain, Naming naming) {
  SymbolName text{};
  const int length =
      std::snprintf(text.data(), text.size(), "%s%s%s", prefix_of(naming), plain, suffix_of(naming));
  return length < static_cast<int>(text.size()) ? text : SymbolName{};
}

}  // namespace shunt
