// What the kernel would execute for a command's first word, and with what rights.
#pragma once

#include "tools/doctor/elf_file.hpp"

namespace shunt::tools {

struct Program {
  std::vector<std::string> scripts;  // each is run by the next, and the last by the executable
  ElfFile executable;
};

// `name` is a path, or a name in PATH. Throws a `Failure` that says why it is no program.
Program find_program(const std::string& name);

struct FirstLine {
  std::string interpreter;
  std::string command;  // what that is to start, if it is env
};

// `start` is that of the file `script`, and begins with #!. Throws a `Failure` if the line names nothing.
FirstLine read_first_line(const std::string& script, const std::string& start);

struct Privilege {
  std::string kind;        // completes "it ...", as "is setuid". Empty if it has none.
  bool in_effect = false;  // for this user, whose LD_PRELOAD and LD_LIBRARY_PATH the loader then drops
};

Privilege privilege_of(const std::string& path);

// As a shell would have to be given it.
std::string shell_word(const std::string& word);

}  // namespace shunt::tools
