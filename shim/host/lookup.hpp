// Finds the function that a call would have reached without Shunt. Needs only libc, so that a front can do
// without its engine.
#pragma once

#include <link.h>

#include <atomic>
#include <cstddef>
#include <cstdint>

namespace shunt {

// One of the three public libraries.
struct Front {
  bool is_drop_in;
  void* (*look_up)(void* handle, const char* name);  // dlsym, as the front sees the process
  bool (*private_path)(const char* name, char* path, size_t capacity);
  const std::atomic<bool>* has_lost_threads;  // the process is a fork of one that had several
};

// Before any of the following. The front lasts as long as the process.
void announce(const Front& front);

// Null if no front of that kind has been called.
const Front* announced_front(bool drop_in);

// Whether an address lies in a front, of this installation or another.
bool is_in_front(const void* address);

// Whether an address lies in a BLAS or a LAPACK.
bool is_in_library(const void* address);

// Looks in a loaded object and its dependencies. Null if that leads to a front.
void* symbol_behind_fronts(const link_map* object, const char* name);

// The function of a loaded library that a caller would have reached, or null. It stays loaded.
void* find_loaded_host(const char* name, const link_map* caller);

// The host's function for a caller, which may be null. It stays loaded. If there is none anywhere, the
// process ends as it would for an undefined symbol.
void* find_host(const char* name, const link_map* caller);

// The same for a name that only the drop-ins export.
void* find_host_of_drop_in(const char* name);

}  // namespace shunt
