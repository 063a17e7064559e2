#include "backends/library/anonymous_pages.hpp"

#include <dlfcn.h>
#include <sys/mman.h>

#include <algorithm>
#include <array>
#include <climits>
#include <cstdio>
#include <cstring>
#include <vector>

#include "backends/machine/mapped_pages.hpp"
#include "backends/system/file.hpp"
#include "backends/system/loader.hpp"

namespace shunt {
namespace {

bool is_programs_too(const link_map* object) {
  void* handle = dlopen(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
  handle != nullptr ? static_cast<void>(dlclose(handle)) : static_cast<void>(dlerror());
  return handle != nullptr;
}

std::vector<MappedPages> file_pages_of(const link_map* object) {
  std::vector<MappedPages> found;
  const File maps(std::fopen("/proc/self/maps", "re"));
  for (std::array<char, PATH_MAX + 128> line{};
       maps && std::fgets(line.data(), line.size(), maps.get()) != nullptr;) {
    const std::optional<MappedPages> pages = file_pages_in(line.data());
    if (pages && object_at(pages->begin) == object) found.push_back(*pages);
  }
  return found;
}

// A failure leaves the pages as they were.
void make_anonymous(const MappedPages& pages) {
  const bool has_content = pages.protection != PROT_NONE;
  void* copy = mmap(nullptr, pages.bytes, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS | (has_content ? MAP_POPULATE : 0), -1, 0);
  if (copy == MAP_FAILED) return;
  if (has_content) std::memcpy(copy, pages.begin, pages.bytes);
  if ((pages.protection & PROT_EXEC) != 0)
    __builtin___clear_cache(static_cast<char*>(copy), static_cast<char*>(copy) + pages.bytes);
  if (mprotect(copy, pages.bytes, pages.protection) != 0 ||
      mremap(copy, pages.bytes, pages.bytes, MREMAP_MAYMOVE | MREMAP_FIXED, pages.begin) == MAP_FAILED)
    munmap(copy, pages.bytes);
}

}  // namespace

void hide_from_threadpoolctl(const SymbolLookup& find) {
  if (symbol_from(RTLD_DEFAULT, "Py_IsInitialized") == nullptr) return;
  for (const char* name : {"openblas_get_config", "bli_init", "omp_get_max_threads"}) {
    const link_map* object = object_at(find(name));
    if (object != nullptr && !is_programs_too(object))
      std::ranges::for_each(file_pages_of(object), make_anonymous);
  }
}

}  // namespace shunt
