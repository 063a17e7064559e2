// The libraries behind the drop-ins, and behind a preload in a process that has none. Needs only libc.
#pragma once

namespace shunt {

// Looks in SHUNT_HOST's libraries and then the system's, best first, opening each only when those before it
// lack the name. Null if all do.
void* system_symbol(const char* name);

// Does what OpenBLAS's own fork handler does, which a fork misses if it began before the library was opened.
void stop_threads_of_system_host();

}  // namespace shunt
