#include "tools/report/sites/module_files.hpp"

#include <elfutils/libdwelf.h>
#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <filesystem>

#include "tools/doctor/elf_file.hpp"

namespace shunt::tools {

ElfHandle open_elf(const std::string& path) {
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

std::string gnu_build_id(Elf* elf) {
  const void* start = nullptr;
  const ssize_t size = dwelf_elf_gnu_build_id(elf, &start);
  const auto* bytes = static_cast<const unsigned char*>(start);
  return size > 0 ? fmt::format("{:02x}", fmt::join(bytes, bytes + size, "")) : "";
}

ElfHandle open_debug_file(const std::string& build_id, const std::string& debug_folder, Elf* program,
                          const std::string& program_path) {
  if (build_id.size() < 2) return nullptr;
  std::vector<std::string> paths{
      fmt::format("{}/.build-id/{}/{}.debug", debug_folder, build_id.substr(0, 2), build_id.substr(2))};
  GElf_Word checksum = 0;
  if (const char* link = program != nullptr ? dwelf_elf_gnu_debuglink(program, &checksum) : nullptr) {
    std::error_code ignored;
    const std::string folder = std::filesystem::canonical(program_path, ignored).parent_path();
    for (const std::string& place : {folder, folder + "/.debug", debug_folder + folder})
      paths.push_back(place + "/" + link);
  }
  for (const std::string& path : paths) {
    if (ElfHandle elf = open_elf(path); elf && gnu_build_id(elf.get()) == build_id) return elf;
  }
  return nullptr;
}

std::vector<FunctionSymbol> function_symbols(Elf* elf) {
  std::vector<FunctionSymbol> functions;
  for (Elf_Scn* section = elf_nextscn(elf, nullptr); section != nullptr;
       section = elf_nextscn(elf, section)) {
    GElf_Shdr header;
    if (gelf_getshdr(section, &header) == nullptr) continue;
    if (header.sh_type != SHT_SYMTAB && header.sh_type != SHT_DYNSYM) continue;
    Elf_Data* data = elf_getdata(section, nullptr);
    GElf_Sym symbol;
    for (int i = 0; gelf_getsym(data, i, &symbol) != nullptr; ++i) {
      if (GELF_ST_TYPE(symbol.st_info) != STT_FUNC || symbol.st_shndx == SHN_UNDEF || symbol.st_size == 0)
        continue;
      if (const char* name = elf_strptr(elf, header.sh_link, symbol.st_name))
        functions.push_back({symbol.st_value, symbol.st_value + symbol.st_size, name});
    }
  }
  return functions;
}

}  // namespace shunt::tools
