// Settings from values as people type them.
#pragma once

#include <gtest/gtest.h>

#include <algorithm>

#include "policy/variables/variables.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {

inline const Variable& variable_named(std::string_view name) {
  return *std::ranges::find(variables(), name, [](const Variable& v) { return std::string_view(v.name); });
}

// Each value must be valid.
inline Settings typed(const Environment& values) {
  Settings settings;
  for (const auto& [name, value] : values)
    EXPECT_EQ(apply(variable_named(name), value, settings), std::nullopt);
  return settings;
}

}  // namespace shunt::test
