// New loops: for the statements that no operator took, and for a condition on every row.
#pragma once

#include "tools/plugin/loops/emit/code.hpp"
#include "tools/plugin/loops/recognition.hpp"

namespace shunt::plugin::loops {

void emit_residue(Code& code, const Recognition& found, StatementSet statements);

void require_same_throughout(Code& code, Nest& nest, const Condition& condition);

}  // namespace shunt::plugin::loops
