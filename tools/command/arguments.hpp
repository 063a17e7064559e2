// The words of the command line, before CLI11 sees them.
#pragma once

#include <string>
#include <vector>

namespace shunt::tools {

struct Arguments {
  std::vector<std::string> own;  // without the command's name, and with `help X` turned into `X --help`
  // The program of `run` or the flags of `scan`, up to a null. They are kept from CLI11, which gives a
  // meaning to words such as "[a,b]", "++" and a second "--".
  char** rest;
};

Arguments divide_arguments(int argc, char** argv);

// Throws a `UsageError` that lists `names`, unless `word` is one of them. `kind` is what they are.
void require_one_of(const std::vector<std::string>& names, const char* kind, const std::string& word);

}  // namespace shunt::tools
