// A source file to scan, and the flags that it is compiled with.
#pragma once

#include "tools/compile/compiler.hpp"

namespace shunt::tools {

struct Unit {
  const Compiler* compiler;
  std::filesystem::path folder;  // absolute; the file and the flags are relative to it
  std::filesystem::path file;
  Words flags;

  std::filesystem::path path() const { return (folder / file).lexically_normal(); }
  auto operator<=>(const Unit&) const = default;
};

// The user's flags, without those that make the compiler write a file or stop early.
Words harmless_flags(const Words& flags);

// Throws if the file is missing or in no language that can be scanned.
Unit unit_of_file(const std::string& file, const Words& flags);

// The C, C++ and Fortran entries of a compile_commands.json. It may have been written for another compiler,
// so only the flags that give the source its meaning are kept.
std::vector<Unit> read_database(const std::string& path, const Words& more_flags);

}  // namespace shunt::tools
