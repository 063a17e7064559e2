// A new empty folder, which is removed with its content.
#pragma once

#include <cerrno>
#include <cstdlib>
#include <cstring>
#include <filesystem>

#include "tools/command/failure.hpp"

namespace shunt::tools {

class ScratchFolder {
 public:
  ScratchFolder() {
    std::string pattern = absolute(std::filesystem::temp_directory_path()) / "shunt-XXXXXX";
    if (mkdtemp(pattern.data()) == nullptr)
      throw Failure("cannot make {}: {}", pattern, std::strerror(errno));
    path_ = pattern;
  }
  ~ScratchFolder() {
    std::error_code ignored;
    std::filesystem::remove_all(path_, ignored);
  }
  ScratchFolder(const ScratchFolder&) = delete;
  ScratchFolder& operator=(const ScratchFolder&) = delete;

  const std::filesystem::path& path() const { return path_; }

 private:
  std::filesystem::path path_;
};

}  // namespace shunt::tools
