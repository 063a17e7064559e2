// The engine's entry points, by exported name. Each gives null for a name that is not of its kind.
#pragma once

namespace shunt {

// Of BLAS and LAPACK, in any family of names. `site` is the first to call it.
void* routine_entry(const char* name, const void* site);
void* handler_entry(const char* name);
void* sparse_entry(const char* name);

// Whether a pattern with * and ? matches the plain name of any routine that is recorded.
bool matches_a_routine(const char* pattern);

}  // namespace shunt
