// A line of /proc/PID/maps.
#pragma once

#include <sys/mman.h>

#include <array>
#include <cstdint>
#include <cstdio>
#include <cstring>
#include <optional>

namespace shunt {

struct MappedPages {
  char* begin;
  size_t bytes;
  int protection;  // as mmap takes it
};

// Nothing unless the line is that of a file's pages.
inline std::optional<MappedPages> file_pages_in(const char* line) {
  void *begin = nullptr, *end = nullptr;
  std::array<char, 5> access{};
  if (std::sscanf(line, "%p-%p %4s", &begin, &end, access.data()) != 3 || end <= begin ||
      std::strchr(line, '/') == nullptr)
    return std::nullopt;
  return MappedPages{static_cast<char*>(begin),
                     reinterpret_cast<uintptr_t>(end) - reinterpret_cast<uintptr_t>(begin),
                     (access[0] == 'r' ? PROT_READ : 0) | (access[1] == 'w' ? PROT_WRITE : 0) |
                         (access[2] == 'x' ? PROT_EXEC : 0)};
}

}  // namespace shunt
