// The bridge is the first object of the private namespace, so its symbols take the place of that namespace's
// own libc's. It hands memory and thread keys back to the program's libc: a second allocator is not made safe
// at a fork, and a second table of keys would overwrite the program's thread-specific values.
#pragma once

#include <link.h>
#include <pthread.h>
#include <sys/types.h>

#include <cstddef>

namespace shunt {

struct Allocator {
  void* (*malloc)(size_t);
  void* (*calloc)(size_t, size_t);
  void* (*realloc)(void*, size_t);
  void (*free)(void*);
  int (*posix_memalign)(void**, size_t, size_t);
  size_t (*malloc_usable_size)(void*);
  void* (*mmap)(void*, size_t, int, int, int, off_t);
};

struct Bridge {
  Allocator memory;
  int (*key_create)(pthread_key_t*, void (*)(void*));
  int (*key_delete)(pthread_key_t);
  void* (*getspecific)(pthread_key_t);
  int (*setspecific)(pthread_key_t, const void*);
  // libc's lists the namespace of its caller. The second lists the program's, for a visitor that may see it.
  decltype(&dl_iterate_phdr) list_objects, list_programs_objects;
  // For a file that a library opens itself.
  bool (*is_damaged)(const char* path);
  void (*after_opening)();
  // A library is about to exit or abort. This may never return.
  void (*before_ending)();
};

// The bridge's variable of that type, to be filled before anything else is opened.
inline constexpr const char* bridge_symbol = "shunt_bridge";

}  // namespace shunt
