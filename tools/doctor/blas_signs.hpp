// What one file's symbols and constants tell of its linear algebra.
#pragma once

#include <set>

#include "tools/doctor/elf_file.hpp"

namespace shunt::tools {

using Names = std::set<std::string, std::less<>>;

// The routines that the preload takes, as its own symbols have them.
Names intercepted_routines();

struct BlasSigns {
  BlasSigns(ElfFile elf, const Names& routines);

  // The library whose messages it holds, such as "OpenBLAS". Nothing else shows a BLAS that has lost its
  // symbols. Netlib's has only a complaint that programs' own error handlers make too, so it is a guess.
  std::string embedded_library(bool may_guess) const;

  // Such as "dgemm_ and 3 more routines", or else that library. Empty if it has no BLAS of its own.
  std::string own_blas(bool may_guess) const;

  ElfFile file;
  Names imported, exported, defined;  // of `routines`
  Names renamed;                      // imports that look like the BLAS's, and are not among them
  bool is_shunt = false;
  bool has_loops = false;  // from the compiler plugin
  bool is_stripped = false;
  bool opens_libraries = false, starts_programs = false;
};

// Such as "dgemm_ and 3 more routines".
std::string some_of(const Names& routines);

}  // namespace shunt::tools
