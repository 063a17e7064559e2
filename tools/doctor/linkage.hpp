// The libraries that a program would start with, and which of them would take its calls.
#pragma once

#include "tools/doctor/blas_signs.hpp"

namespace shunt::tools {

// One file's calls of another's routines.
struct Link {
  const BlasSigns *caller, *callee;
  Names routines;
};

struct LoaderListing {
  std::vector<std::string> paths;     // in the loader's order, without glibc's own
  std::vector<std::string> problems;  // each once
};

// What the loader prints under LD_TRACE_LOADED_OBJECTS.
LoaderListing read_listing(std::string_view printed);

class Linkage {
 public:
  // Asks this machine's loader, which only maps the files. `first_folder` goes before LD_LIBRARY_PATH.
  Linkage(const ElfFile& program, const Names& routines, const std::string& first_folder = {});
  Linkage(const Linkage&) = delete;

  // The program and then its libraries, in the loader's order, without glibc's own.
  const std::vector<BlasSigns>& files() const { return files_; }
  const BlasSigns& program() const { return files_.front(); }

  // What would keep it from starting.
  const std::vector<std::string>& problems() const { return problems_; }

  // Those that a preload would take: not the ones that end in the program, nor those within the BLAS.
  std::vector<Link> links() const;

 private:
  std::vector<BlasSigns> files_;
  std::vector<std::string> problems_;
};

}  // namespace shunt::tools
