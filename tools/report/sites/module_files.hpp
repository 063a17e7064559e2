// An ELF file that a report names, and the separate file with its debug information.
#pragma once

#include <string>
#include <vector>

#include "tools/command/elf_input.hpp"

namespace shunt::tools {

// In hexadecimal; empty if it has none.
std::string gnu_build_id(Elf* elf);

// By the build id below `debug_folder`, or by the debug link of `program`, which may be null. Null unless a
// file has that very build id.
ElfHandle open_debug_file(const std::string& build_id, const std::string& debug_folder, Elf* program,
                          const std::string& program_path);

struct FunctionSymbol {
  uint64_t start, end;
  const char* name;  // lives as long as the file
};

// Those of the full and of the dynamic symbol table.
std::vector<FunctionSymbol> function_symbols(Elf* elf);

}  // namespace shunt::tools
