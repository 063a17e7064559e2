// Reading an ELF file that the user or a report named.
#pragma once

#include <fcntl.h>
#include <gelf.h>
#include <unistd.h>

#include <filesystem>
#include <memory>
#include <string>

namespace shunt::tools {

// The largest programs, with their debugging information, have a few.
inline constexpr uintmax_t most_elf_gibibytes = 16;

struct ElfCloser {
  void operator()(Elf* elf) const { elf_end(elf); }
};
using ElfHandle = std::unique_ptr<Elf, ElfCloser>;

// Null unless it is an ELF file within the limit. A pipe or a device is not even opened.
inline ElfHandle open_elf(const std::string& path) {
  // Only a regular file has a size. Those in /proc, where reading can block, have one of 0.
  std::error_code error;
  const uintmax_t bytes = std::filesystem::file_size(path, error);
  if (error || bytes < sizeof(Elf32_Ehdr) || bytes > most_elf_gibibytes << 30) return nullptr;
  const int descriptor = open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC);
  if (descriptor < 0) return nullptr;
  elf_version(EV_CURRENT);
  ElfHandle elf(elf_begin(descriptor, ELF_C_READ_MMAP, nullptr));
  if (elf_kind(elf.get()) != ELF_K_ELF || elf_cntl(elf.get(), ELF_C_FDREAD) != 0) elf.reset();
  close(descriptor);
  return elf;
}

// Calls `visit` with each section and its header.
template <class Visit>
void for_each_section(Elf* elf, Visit visit) {
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header{};
    if (gelf_getshdr(section, &header) != nullptr) visit(section, header);
  }
}

// Calls `visit` with each symbol, its name, and whether its table is the dynamic one and not the full one.
template <class Visit>
void for_each_symbol(Elf* elf, Visit visit) {
  for_each_section(elf, [&](Elf_Scn* section, const GElf_Shdr& header) {
    if (header.sh_type != SHT_DYNSYM && header.sh_type != SHT_SYMTAB) return;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol{};
    for (int i = 1; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
        visit(symbol, name, header.sh_type == SHT_DYNSYM);
    }
  });
}

}  // namespace shunt::tools
