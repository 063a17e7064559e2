// Turns addresses in one file of a program into functions and source lines. It reads only local files.
#pragma once

#include <filesystem>
#include <memory>

#include "policy/record/report.hpp"

namespace shunt::tools {

struct SourcePlace {
  std::string function;  // empty if it is not known
  std::string file{};    // likewise; relative if it lies below the compiler's working folder
  int line = 0;
  bool is_system_header = false;
};

class ModuleSymbols {
 public:
  enum class State { readable, missing, not_a_program, changed };

  // A module without a build id is taken to have changed if it is newer than `recorded`.
  ModuleSymbols(const StackModule& module, std::filesystem::file_time_type recorded,
                const std::string& debug_folder = "/usr/lib/debug");
  ~ModuleSymbols();

  State state() const { return state_; }

  // The place of the call that returns to `offset`, then each place where that was inlined. Never empty.
  std::vector<SourcePlace> places_of_call(uint64_t offset);

 private:
  class Tables;

  State state_ = State::readable;
  std::unique_ptr<Tables> tables_;  // null unless it is readable
};

}  // namespace shunt::tools
