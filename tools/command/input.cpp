#include "tools/command/input.hpp"

#include <array>
#include <cerrno>
#include <cstring>

#include "backends/system/file.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {

std::string read_text(const std::string& path, size_t most_mebibytes) {
  const File file(std::fopen(path.c_str(), "re"));
  if (!file) throw Failure("{}: {}", path, std::strerror(errno));
  std::string text;
  std::array<char, 65536> block{};
  while (std::feof(file.get()) == 0 && std::ferror(file.get()) == 0) {
    text.append(block.data(), std::fread(block.data(), 1, block.size(), file.get()));
    if (text.size() > most_mebibytes << 20) {
      throw Failure("{}: the file is larger than the limit of {} MiB", path, most_mebibytes);
    }
  }
  if (std::ferror(file.get()) != 0) throw Failure("{}: {}", path, std::strerror(errno));
  if (text.find('\0') != std::string::npos) {
    throw Failure("{}: the file is binary or UTF-16; it must be UTF-8 text", path);
  }
  constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
  if (text.starts_with(byte_order_mark)) text.erase(0, byte_order_mark.size());
  return text;
}

}  // namespace shunt::tools
