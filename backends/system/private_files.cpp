#include "backends/system/private_files.hpp"

#include <array>
#include <climits>

#include "backends/system/loader.hpp"

namespace shunt {

std::string private_file(const std::string& name) {
  std::array<char, PATH_MAX> folder{};
  if (!path_beside(reinterpret_cast<void*>(&private_file), "", folder.data(), folder.size())) return {};
  const std::string path = folder.data();
  // The engine is one of them. Programs are in a folder beside lib.
  return path + (path.ends_with("/shunt/private/") ? "" : "../lib/shunt/private/") + name;
}

}  // namespace shunt
