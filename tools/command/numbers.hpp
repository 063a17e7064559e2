// Whole numbers in a user's file or command line.
#pragma once

#include <optional>
#include <string_view>

#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {

// Nothing unless `digits` are decimal digits alone, of a number in that range.
inline std::optional<int> count_within(std::string_view digits, int least, int most) {
  const std::optional<int64_t> value = leading_number(digits);
  if (!value || *value < least || *value > most ||
      digits.find_first_not_of("0123456789") != std::string::npos)
    return std::nullopt;
  return static_cast<int>(*value);
}

// The same for a flag's value, or else a `UsageError`.
inline int count_of_flag(const char* flag, std::string_view value, int least, int most) {
  if (const std::optional<int> count = count_within(value, least, most)) return *count;
  throw UsageError("{} {} is not valid: it accepts a whole number from {} to {}", flag, in_quotes(value),
                   least, most);
}

}  // namespace shunt::tools
