// The entry points that read their arguments by a description, at run time: those of the forwarded routines,
// and those of the routine table for every family of names but the plain 32-bit one.
#pragma once

#include <string_view>

#include "shim/arch/registers.hpp"
#include "shim/symbols/symbol.hpp"

namespace shunt {

// For a routine of the table:
// - Under `plain` it takes the call of a 64-bit site that came to the 32-bit entry point, with the site after
//   the hidden string lengths.
// - Under `plain_wide` it hands the calls of 32-bit sites to that entry point.
void* numbered_entry(size_t id, Naming naming);

// Completes the call, or returns a function that is to get it as it came.
void* adapt(Passed& passed, size_t id, Naming naming);

// Before `plain_wide` is entered.
void set_narrow_entry(size_t id, void* entry);

void forward_routine(Passed& passed, size_t id, Naming naming);

// Null for a name that is not in forwarded.txt.
const ForwardedRoutine* find_forwarded(std::string_view routine);

}  // namespace shunt
