// The entry points that read their arguments by a description, at run time: those of the forwarded routines,
// and those of the routine table for every family of names but the plain 32-bit one.
#pragma once

#include <string_view>

#include "shim/arch/registers.hpp"
#include "shim/symbols/symbol.hpp"

namespace shunt {

// For a routine of the table:
// - Under `plain` it takes back the call of another family from Entry::dispatch_slowly, with the site and the
//   family after the hidden string lengths.
// - Under `plain_wide` it hands the calls of 32-bit sites to the plain name's own.
void* numbered_entry(size_t id, Naming naming);

// Completes the call, or returns a function that is to get it as it came.
void* adapt(Passed& passed, size_t id, Naming naming);

// Of a plain name with 32-bit integers.
struct EntryPoints {
  void* enter;
  void* search;
};

EntryPoints fortran_entry(const Routine& routine);
EntryPoints cblas_entry(const Routine& routine);

// Before a routine of the table is adapted.
void set_plain_entries(size_t id, EntryPoints points);

void forward_routine(Passed& passed, size_t id, Naming naming);

// Null for a name that is not in forwarded.txt.
const ForwardedRoutine* find_forwarded(std::string_view routine);

}  // namespace shunt
