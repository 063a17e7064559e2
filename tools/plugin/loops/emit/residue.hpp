// Loops for the statements that no operator took.
#pragma once

#include "tools/plugin/loops/emit/code.hpp"
#include "tools/plugin/loops/recognition.hpp"

namespace shunt::plugin::loops {

void emit_residue(Code& code, const Recognition& found, StatementSet statements);

}  // namespace shunt::plugin::loops
