// The SHUNT_ variables: one table gives their names, help and parsers.
#pragma once

#include <span>

#include "policy/settings/settings.hpp"

namespace shunt {

struct Variable {
  const char* name;     // "SHUNT_POLICY"
  const char* flag;     // "--policy"
  const char* help;     // one line
  const char* accepts;  // completes "... accepts "
  // Gets a value as `setting_value` leaves it, never empty. On a bad one it changes nothing and returns
  // false.
  bool (*parse)(std::string_view value, Settings& settings);
};

std::span<const Variable> variables();

// Applies a value as typed; a blank one changes nothing. Returns the one-line complaint about a bad one.
std::optional<std::string> apply(const Variable& variable, std::string_view value, Settings& settings);

// Each bad value is logged and leaves its default. A setuid program gets the defaults.
Settings settings_from_environment();

}  // namespace shunt
