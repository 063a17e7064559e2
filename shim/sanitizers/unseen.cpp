// Keeps the engine out of a program's ThreadSanitizer. That sees the engine's calls to libc but not the
// atomics that order them, and would report races. Likewise out of its leak checker, which would report what
// the child of a fork drops unread. The linker sends the calls that build.mk lists here.
#include <pthread.h>
#include <sys/mman.h>

#include <cerrno>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

// NOLINTBEGIN(bugprone-reserved-identifier)
#pragma GCC visibility push(default)
extern "C" {
[[gnu::weak]] void __tsan_init();
[[gnu::weak]] void __lsan_disable();
[[gnu::weak]] void __lsan_enable();
[[gnu::weak]] void AnnotateIgnoreWritesBegin(const char* file, int line);
[[gnu::weak]] void AnnotateIgnoreWritesEnd(const char* file, int line);

decltype(memcpy) __real_memcpy, __real_memmove;
decltype(memset) __real_memset;
decltype(malloc) __real_malloc;
decltype(calloc) __real_calloc;
decltype(realloc) __real_realloc;
decltype(aligned_alloc) __real_aligned_alloc;
decltype(posix_memalign) __real_posix_memalign;
decltype(free) __real_free;
decltype(mmap) __real_mmap;
decltype(memcmp) __real_memcmp;
decltype(strlen) __real_strlen;
decltype(strcmp) __real_strcmp;
decltype(strncmp) __real_strncmp;
decltype(realpath) __real_realpath;
decltype(vsnprintf) __real_vsnprintf;
char* __real_strstr(const char* text, const char* part);
char* __real_strchr(const char* text, int letter);
char* __real_strrchr(const char* text, int letter);
decltype(pthread_create) __real_pthread_create;
}
#pragma GCC visibility pop

namespace {

struct Ignored {
  Ignored() { __tsan_init != nullptr ? AnnotateIgnoreWritesBegin(__FILE__, __LINE__) : __lsan_disable(); }
  Ignored(const Ignored&) = delete;
  ~Ignored() { __tsan_init != nullptr ? AnnotateIgnoreWritesEnd(__FILE__, __LINE__) : __lsan_enable(); }
};

template <class Function, class... Arguments>
[[gnu::cold, gnu::noinline]] auto call_ignored(Function function, Arguments... arguments) {
  const Ignored ignored;
  return function(arguments...);
}

template <class Function, class... Arguments>
auto unseen(Function function, Arguments... arguments) {
  return __tsan_init == nullptr && __lsan_disable == nullptr ? function(arguments...)
                                                             : call_ignored(function, arguments...);
}

}  // namespace

extern "C" {
void* __wrap_memcpy(void* to, const void* from, size_t bytes) {
  return unseen(__real_memcpy, to, from, bytes);
}
void* __wrap_memmove(void* to, const void* from, size_t bytes) {
  return unseen(__real_memmove, to, from, bytes);
}
void* __wrap_memset(void* to, int value, size_t bytes) { return unseen(__real_memset, to, value, bytes); }
void* __wrap_malloc(size_t bytes) { return unseen(__real_malloc, bytes); }
void* __wrap_calloc(size_t count, size_t bytes) { return unseen(__real_calloc, count, bytes); }
void* __wrap_realloc(void* block, size_t bytes) { return unseen(__real_realloc, block, bytes); }
void* __wrap_aligned_alloc(size_t unit, size_t bytes) { return unseen(__real_aligned_alloc, unit, bytes); }
int __wrap_posix_memalign(void** block, size_t unit, size_t bytes) {
  return unseen(__real_posix_memalign, block, unit, bytes);
}
void __wrap_free(void* block) { unseen(__real_free, block); }
void* __wrap_mmap(void* start, size_t bytes, int protection, int flags, int file, off_t offset) {
  return unseen(__real_mmap, start, bytes, protection, flags, file, offset);
}

// These read the names of libraries, which the loader allocates in the sanitizer's sight.
int __wrap_memcmp(const void* a, const void* b, size_t bytes) { return unseen(__real_memcmp, a, b, bytes); }
size_t __wrap_strlen(const char* text) { return unseen(__real_strlen, text); }
int __wrap_strcmp(const char* a, const char* b) { return unseen(__real_strcmp, a, b); }
int __wrap_strncmp(const char* a, const char* b, size_t most) { return unseen(__real_strncmp, a, b, most); }
char* __wrap_realpath(const char* path, char* real) { return unseen(__real_realpath, path, real); }
char* __wrap_strstr(const char* text, const char* part) { return unseen(__real_strstr, text, part); }
char* __wrap_strchr(const char* text, int letter) { return unseen(__real_strchr, text, letter); }
char* __wrap_strrchr(const char* text, int letter) { return unseen(__real_strrchr, text, letter); }
int __wrap_vsnprintf(char* text, size_t most, const char* format, va_list values) {
  return unseen(__real_vsnprintf, text, most, format, values);
}
int __wrap_snprintf(char* text, size_t most, const char* format, ...) {
  va_list values;
  va_start(values, format);
  const int length = __wrap_vsnprintf(text, most, format, values);
  va_end(values);
  return length;
}

// The sanitizer ends a child that starts a thread if its parent had several. The caller runs the tiles
// itself.
int __wrap_pthread_create(pthread_t* thread, const pthread_attr_t* attributes, void* (*run)(void*),
                          void* data) {
  return __tsan_init == nullptr ? __real_pthread_create(thread, attributes, run, data) : EAGAIN;
}
}
// NOLINTEND(bugprone-reserved-identifier)
