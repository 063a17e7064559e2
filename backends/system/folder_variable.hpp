// Folders that variables such as HOME and LD_LIBRARY_PATH name. Relative ones do not count, as the XDG
// specification has it, so that nothing comes from the working folder unasked. A setuid program has none.
#pragma once

#include <cstdlib>
#include <string>
#include <vector>

#include "backends/system/setting_value.hpp"

namespace shunt {

inline std::string_view trusted_variable(const char* variable) {
  const char* value = secure_getenv(variable);
  return setting_value(value != nullptr ? value : "");
}

// Empty if there is none.
inline std::string folder_in(const char* variable) {
  const std::string_view folder = trusted_variable(variable);
  return std::string(folder.starts_with('/') ? folder : "");
}

// Of a list with colons.
inline std::vector<std::string> folders_in(const char* variable) {
  std::vector<std::string> folders;
  for (const std::string_view folder : split_items(trusted_variable(variable), ':')) {
    if (folder.front() == '/') folders.emplace_back(folder);
  }
  return folders;
}

}  // namespace shunt
