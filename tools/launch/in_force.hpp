// The settings that a program would have if it were started now.
#pragma once

#include "policy/variables/variables.hpp"
#include "tools/launch/environment.hpp"

namespace shunt::tools {

// A bad value leaves its default, without a word.
inline Settings settings_in_force() {
  Settings settings;
  for (const Variable& variable : variables()) apply(variable, inherited(variable.name), settings);
  return settings;
}

}  // namespace shunt::tools
