#include "tools/report/sites/module_files.hpp"

#include <elfutils/libdwelf.h>
#include <fmt/format.h>

#include <filesystem>

namespace shunt::tools {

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
  for_each_symbol(elf, [&](const GElf_Sym& symbol, const char* name, bool /*is_dynamic*/) {
    if (GELF_ST_TYPE(symbol.st_info) == STT_FUNC && symbol.st_shndx != SHN_UNDEF && symbol.st_size != 0)
      functions.push_back({symbol.st_value, symbol.st_value + symbol.st_size, name});
  });
  return functions;
}

}  // namespace shunt::tools
