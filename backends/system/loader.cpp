#include "backends/system/loader.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <atomic>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "backends/system/library_search.hpp"
#include "backends/system/opening.hpp"
#include "backends/system/uncancelled.hpp"
#include "backends/system/write_signals.hpp"

// The linker's name for the ELF header of the object that this code is in.
extern "C" const ElfW(Ehdr) __ehdr_start;  // NOLINT(bugprone-reserved-identifier)

namespace shunt {
namespace {

class Descriptor {
 public:
  explicit Descriptor(int number) : number_(number) {}
  Descriptor(const Descriptor&) = delete;
  ~Descriptor() {
    if (number_ >= 0) close(number_);
  }
  operator int() const { return number_; }

 private:
  int number_;
};

constexpr char foreign[] = "built for another processor";

constexpr size_t most_group_members = 16;

// A shared library with no code, that only needs others. The members' paths follow it in the file.
struct GroupImage {
  ElfW(Ehdr) header;
  ElfW(Phdr) segments[3];
  ElfW(Dyn) dynamic[most_group_members + 5];
  ElfW(Sym) no_symbol;
};

bool write_group(int file, const char* const* paths, size_t count) {
  const WithoutWriteSignals guard;
  GroupImage image{};
  size_t names_bytes = 1;
  for (size_t i = 0; i < count; ++i) {
    const size_t bytes = std::strlen(paths[i]) + 1;
    if (pwrite(file, paths[i], bytes, static_cast<off_t>(sizeof image + names_bytes)) < 0) return false;
    image.dynamic[i] = {DT_NEEDED, {names_bytes}};
    names_bytes += bytes;
  }
  image.dynamic[count] = {DT_STRTAB, {sizeof image}};
  image.dynamic[count + 1] = {DT_STRSZ, {names_bytes}};
  image.dynamic[count + 2] = {DT_SYMTAB, {offsetof(GroupImage, no_symbol)}};
  image.dynamic[count + 3] = {DT_SYMENT, {sizeof image.no_symbol}};

  image.header = __ehdr_start;
  image.header.e_type = ET_DYN;
  image.header.e_entry = image.header.e_shoff = image.header.e_shnum = image.header.e_shstrndx = 0;
  image.header.e_phoff = offsetof(GroupImage, segments);
  image.header.e_phnum = 3;
  const size_t file_bytes = sizeof image + names_bytes;
  const size_t dynamic_at = offsetof(GroupImage, dynamic);
  image.segments[0] = {PT_LOAD, PF_R | PF_W, 0,          0,
                       0,       file_bytes,  file_bytes, static_cast<size_t>(getpagesize())};
  image.segments[1] = {PT_DYNAMIC, PF_R | PF_W,          dynamic_at,           dynamic_at,
                       dynamic_at, sizeof image.dynamic, sizeof image.dynamic, 8};
  // Without this one, the loader would make every stack executable.
  image.segments[2] = {PT_GNU_STACK, PF_R | PF_W, 0, 0, 0, 0, 0, 16};
  return pwrite(file, &image, sizeof image, 0) == sizeof image;
}

// Of a loaded object. Null if it has none of that type.
const ElfW(Phdr) * segment_of(const link_map* object, uint32_t type) {
  dl_find_object found{};
  _dl_find_object(object->l_ld, &found);
  const auto* start = static_cast<const char*>(found.dlfo_map_start);
  const auto* header = reinterpret_cast<const ElfW(Ehdr)*>(start);
  const auto* segments = reinterpret_cast<const ElfW(Phdr)*>(start + header->e_phoff);
  for (int i = 0; i < header->e_phnum; ++i) {
    if (segments[i].p_type == type) return &segments[i];
  }
  return nullptr;
}

bool is_read_only_after_relocation(const link_map* object, uintptr_t address) {
  const auto* segment = segment_of(object, PT_GNU_RELRO);
  if (segment == nullptr) return false;
  const auto page_mask = ~static_cast<uintptr_t>(getpagesize() - 1);
  const uintptr_t begin = object->l_addr + segment->p_vaddr;
  return address >= (begin & page_mask) && address < ((begin + segment->p_memsz) & page_mask);
}

}  // namespace

link_map* object_at(const void* address) {
  dl_find_object found;  // 100 bytes, mostly reserved: not worth clearing on every new shape
  return _dl_find_object(const_cast<void*>(address), &found) == 0 ? found.dlfo_link_map : nullptr;
}

void* open_library(const char* path, int flags) {
  const Uncancelled uncancelled;
  if (const Opening opening((flags & RTLD_NOLOAD) != 0); !opening.is_late()) return dlopen(path, flags);
  Opening::wait_for_end();
  return dlopen(path, flags);
}

void* symbol_from(void* handle, const char* name) {
  void* symbol = dlsym(handle, name);
  if (symbol == nullptr) dlerror();
  return symbol;
}

void* symbol_near(const link_map* object, const char* name) {
  void* handle = open_library(object->l_name, RTLD_LAZY | RTLD_NOLOAD);
  if (handle == nullptr) {
    dlerror();
    return nullptr;
  }
  void* symbol = symbol_from(handle, name);
  dlclose(handle);
  return symbol;
}

void* symbol_in(const link_map* object, const char* name) {
  void* symbol = symbol_near(object, name);
  return symbol != nullptr && object_at(symbol) == object ? symbol : nullptr;
}

void pin(const link_map* object) {
  if (open_library(object->l_name, RTLD_LAZY | RTLD_NOLOAD | RTLD_NODELETE) == nullptr) dlerror();
}

bool path_beside(const void* address, const char* name, char* path, size_t capacity) {
  const link_map* object = object_at(address);
  char origin[PATH_MAX];
  char file[PATH_MAX];
  if (object == nullptr) return false;
  // The loader made a relative folder absolute when it opened the object, before any chdir of the program's.
  const char* slash = std::strrchr(object->l_name, '/');
  if (slash == nullptr) {
    std::strcpy(file, "/proc/self/exe");
  } else if (object->l_name[0] == '/') {
    // Not by dlinfo, which crashes if the loader had no memory to note the folder.
    std::snprintf(file, sizeof file, "%s", object->l_name);
  } else if (dlinfo(const_cast<link_map*>(object), RTLD_DI_ORIGIN, origin) != 0 ||
             std::snprintf(file, sizeof file, "%s%s", origin, slash) >= static_cast<int>(sizeof file)) {
    return false;
  }
  if (realpath(file, origin) == nullptr) return false;
  *std::strrchr(origin, '/') = '\0';
  return std::snprintf(path, capacity, "%s/%s", origin, name) < static_cast<int>(capacity);
}

const char* problem_with_library(const char* path) {
  const Descriptor file(open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK));
  // Nor can the loader open it then, but it may have it already.
  if (file < 0 && (errno == EMFILE || errno == ENFILE)) return nullptr;
  struct stat status {};
  if (file < 0 || fstat(file, &status) != 0) return strerrordesc_np(errno);
  ElfW(Ehdr) header{};
  if (pread(file, &header, sizeof header, 0) != sizeof header ||
      std::memcmp(header.e_ident, ELFMAG, SELFMAG) != 0 || header.e_type != ET_DYN) {
    return "not a shared library";
  }
  if (header.e_machine != __ehdr_start.e_machine) return foreign;
  for (size_t i = 0; i < header.e_phnum; ++i) {
    ElfW(Phdr) segment{};
    const auto offset = static_cast<off_t>(header.e_phoff + i * sizeof segment);
    if (pread(file, &segment, sizeof segment, offset) != sizeof segment ||
        segment.p_offset + segment.p_filesz > static_cast<size_t>(status.st_size)) {
      return "the file is cut short";
    }
  }
  return nullptr;
}

const char* problem_with_name(const char* name) {
  if (std::strchr(name, '/') != nullptr) return problem_with_library(name);
  const LibrarySearch search(name);
  const char* problem = search.file() != nullptr ? problem_with_library(search.file()) : nullptr;
  // The loader passes over such a file.
  return problem != foreign ? problem : nullptr;
}

void* open_group(Lmid_t space, const char* const* paths, size_t count) {
  const auto open_for_good = [space](const char* path) {
    constexpr int flags = RTLD_LAZY | RTLD_NODELETE;
    return space == LM_ID_BASE ? open_library(path, flags) : dlmopen(space, path, flags);
  };
  if (count == 1) return open_for_good(paths[0]);
  const Descriptor file(memfd_create("shunt-group", MFD_CLOEXEC));
  char process[32] = {};
  if (count > most_group_members || file < 0 || !write_group(file, paths, count) ||
      readlink("/proc/self", process, sizeof process - 1) < 0) {
    return nullptr;
  }
  // The loader takes a name that it has seen for the same object, and descriptors are reused, so each group
  // spells its path differently. It names the process, since a debugger would read its own "self".
  static std::atomic<int> groups{0};
  char path[PATH_MAX];
  size_t length = std::snprintf(path, sizeof path, "/proc/%s/fd/", process);
  for (int i = ++groups; i > 0 && length + 32 < sizeof path; --i) length += std::sprintf(path + length, "./");
  std::sprintf(path + length, "%d", static_cast<int>(file));
  return open_for_good(path);
}

size_t thread_local_bytes(const link_map* object) {
  const auto* segment = segment_of(object, PT_TLS);
  return segment != nullptr ? segment->p_memsz + segment->p_align : 0;
}

// One thread at a time, or one could protect the page again before another has written to it.
void cancel_destructors(link_map* object) {
  while_objects_stand_still([&] {
    for (ElfW(Dyn)* entry = object->l_ld; entry->d_tag != DT_NULL; ++entry) {
      if (entry->d_tag != DT_FINI_ARRAYSZ || entry->d_un.d_val == 0) continue;
      const auto address = reinterpret_cast<uintptr_t>(&entry->d_un);
      const size_t page_bytes = getpagesize();
      void* page = reinterpret_cast<void*>(address & ~(page_bytes - 1));
      if (mprotect(page, page_bytes, PROT_READ | PROT_WRITE) != 0) return;
      entry->d_un.d_val = 0;
      if (is_read_only_after_relocation(object, address)) mprotect(page, page_bytes, PROT_READ);
    }
  });
}

}  // namespace shunt
