// The calls that stand for a program's own loops. Their host is Shunt's plain loops, and never a symbol: the
// program may have no BLAS, or one of its own whose loops lead back here. Libraries serve them as backends.
#pragma once

#include "shim/symbols/symbol.hpp"

namespace shunt {

// Each routine of the table has an id from here on.
inline constexpr size_t loop_symbol_id = (size_t{1} << symbol_id_bits) - routine_count;

constexpr Symbol loop_symbol(const Routine& routine) {
  return {.routine = routine.name.data(),
          .id = static_cast<uint16_t>(loop_symbol_id + routine.index),
          .inside = Inside::forwarded};
}

constexpr bool is_of_loop(const Symbol& symbol) { return symbol.id >= loop_symbol_id; }

}  // namespace shunt
