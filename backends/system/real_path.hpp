// A file's absolute path, without links.
#pragma once

#include <cstdlib>
#include <memory>
#include <optional>
#include <string>

namespace shunt {

// Nothing if there is no such file, with the cause in errno.
inline std::optional<std::string> real_path(const char* path) {
  const std::unique_ptr<char, decltype(&free)> real(realpath(path, nullptr), free);
  return real ? std::optional<std::string>(real.get()) : std::nullopt;
}

}  // namespace shunt
