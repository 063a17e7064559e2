// The engine's entry points, by exported name. Each gives null for a name that is not of its kind.
#pragma once

namespace shunt {

void* fortran_entry(const char* name);
void* cblas_entry(const char* name);
void* forwarded_entry(const char* name);
void* handler_entry(const char* name);

}  // namespace shunt
