// How the views of a step become the arguments of a routine. It is all derived from the routine table.
#pragma once

#include "backends/routine/table.hpp"

namespace shunt::loop {

// One of a formula's operands, with no side or transpose.
struct Place {
  Operand Call::*operand = nullptr;        // null if there is none, or it is a function's value
  std::array<int64_t Call::*, 2> sizes{};  // of its rows and columns; a vector has no second
  char Call::*transpose = nullptr;         // the flag by which it may lie the other way
  bool is_triangle = false;

  constexpr bool is_matrix() const { return sizes[1] != nullptr; }
};

struct Recipe {
  uint64_t name = 0;  // its letters, the first in the lowest byte
  const Operation* operation = nullptr;
  std::array<const Routine*, 4> routines{};  // by precision
  std::array<Place, 3> places{};             // C, A and B
  int leader = -1;                           // the matrix that decides between rows and columns
  bool has_alpha = false, has_beta = false;
};

// By a name without its precision. Null for a routine that has no formula of that kind.
const Recipe* find_recipe(const char* name);

}  // namespace shunt::loop
