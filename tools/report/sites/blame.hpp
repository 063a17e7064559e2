// Which frame of a stack a call is charged to.
#pragma once

#include <span>

#include "tools/report/sites/symbols.hpp"

namespace shunt::tools {

enum class CodeOwner {
  user,
  library,      // of the system, or of an interpreter's package
  wrapper,      // passes calls on, or starts a thread or the process
  interpreter,  // Python, R or Octave itself
};

struct NamedFrame {
  StackFrame address;
  SourcePlace place;
  CodeOwner owner = CodeOwner::wrapper;
};

CodeOwner owner_of(const std::string& module_path, const SourcePlace& place);

// The place in `frames`, which go outwards from the routine's caller and may not be empty.
size_t frame_to_charge(std::span<const NamedFrame* const> frames);

}  // namespace shunt::tools
