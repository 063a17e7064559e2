// The comments `shunt: off` and `shunt: off file` in a C, C++ or Fortran source file.
#pragma once

#include <llvm/ADT/StringRef.h>

#include <vector>

namespace shunt::plugin {

struct Directives {
  // `reach` is the last line at which a function can start and still have the comment right above it.
  struct Comment {
    unsigned line, reach;
  };
  bool covers_file = false;
  std::vector<Comment> for_functions;
};

Directives find_directives(llvm::StringRef source);

}  // namespace shunt::plugin
