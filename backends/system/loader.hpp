// Questions for the dynamic loader. Needs only libc, so the fronts use it too.
#pragma once

#include <link.h>

#include <atomic>
#include <cstddef>

namespace shunt {

// The loaded object that holds an address, in any namespace. Null if there is none.
link_map* object_at(const void* address);

// dlopen. During another thread's exit it would run again the constructors of libraries that are being
// finished, at which libgfortran ends the process with status 3. So it waits then, for up to 2 s.
void* open_library(const char* path, int flags);

// dlsym, leaving no error for the program's dlerror.
void* symbol_from(void* handle, const char* name);

// Looks in a loaded object of the program's namespace and then its dependencies.
void* symbol_near(const link_map* object, const char* name);

// Looks in that object alone.
void* symbol_in(const link_map* object, const char* name);

// Keeps an object of the program's namespace loaded for good.
void pin(const link_map* object);

// Writes the real path of the object that holds `address`, with its file name replaced by `name`.
bool path_beside(const void* address, const char* name, char* path, size_t capacity);

// Why the file cannot be a whole shared library, or null. The loader would crash on one that is cut short.
const char* problem_with_library(const char* path);

// The same for what dlopen takes: a path, or a name that the loader's folders may have.
const char* problem_with_name(const char* name);

// Opens libraries so that each sees the others' symbols, in the given order, and the program sees none.
// Returns the group's handle, or null with the cause in dlerror.
void* open_group(Lmid_t space, const char* const* paths, size_t count);

// ThreadSanitizer does not see the loader's lock, but does see the order that this gives.
inline constinit std::atomic<unsigned> loader_turns{0};

// No object is added or removed during `work`, and other threads that come here wait. It must not open one.
template <class Work>
void while_objects_stand_still(Work work) {
  const auto visit = [](dl_phdr_info*, size_t, void* data) {
    ++loader_turns;
    (*static_cast<Work*>(data))();
    return ++loader_turns, 1;
  };
  dl_iterate_phdr(visit, &work);
}

// What an object's thread-local variables take on each thread.
size_t thread_local_bytes(const link_map* object);

// Keeps an object's destructors from running at exit, when the program's own may still call it.
void cancel_destructors(link_map* object);

}  // namespace shunt
