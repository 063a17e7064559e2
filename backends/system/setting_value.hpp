// The value of a variable or flag, before its own parser sees it. Needs only libc, so the fronts use it too.
#pragma once

#include "backends/system/text.hpp"

namespace shunt {

inline constexpr size_t longest_setting = 16384;

// Without the blanks around it, nor the commas after it.
constexpr std::string_view setting_value(std::string_view typed) {
  for (typed = trimmed(typed); typed.ends_with(','); typed = trimmed(typed)) typed.remove_suffix(1);
  return typed;
}

}  // namespace shunt
