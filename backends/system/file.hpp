// Reading the small files of /proc and /sys, without iostreams.
#pragma once

#include <cstdio>
#include <memory>
#include <string>

namespace shunt {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using File = std::unique_ptr<std::FILE, FileCloser>;

// The first `most_bytes` of the file; empty if it cannot be read.
inline std::string read_start(const std::string& path, size_t most_bytes) {
  const File file(std::fopen(path.c_str(), "re"));
  if (!file) return {};
  std::string text(most_bytes, '\0');
  text.resize(std::fread(text.data(), 1, most_bytes, file.get()));
  return text;
}

}  // namespace shunt
