#include "backends/library/bridge.hpp"

#include <dlfcn.h>
#include <malloc.h>
#include <sys/mman.h>
#include <unistd.h>

#include <cstdlib>

#pragma GCC visibility push(default)
extern "C" {

shunt::Bridge shunt_bridge;

void* malloc(size_t size) noexcept { return shunt_bridge.memory.malloc(size); }
void* calloc(size_t count, size_t size) noexcept { return shunt_bridge.memory.calloc(count, size); }
void* realloc(void* block, size_t size) noexcept { return shunt_bridge.memory.realloc(block, size); }
void free(void* block) noexcept { shunt_bridge.memory.free(block); }
size_t malloc_usable_size(void* block) noexcept { return shunt_bridge.memory.malloc_usable_size(block); }

int posix_memalign(void** block, size_t alignment, size_t size) noexcept {
  return shunt_bridge.memory.posix_memalign(block, alignment, size);
}

void* memalign(size_t alignment, size_t size) noexcept {
  void* block = nullptr;
  return posix_memalign(&block, alignment < sizeof block ? sizeof block : alignment, size) == 0 ? block
                                                                                                : nullptr;
}

void* aligned_alloc(size_t alignment, size_t size) noexcept { return memalign(alignment, size); }
void* valloc(size_t size) noexcept { return memalign(getpagesize(), size); }

void* mmap(void* address, size_t bytes, int protection, int flags, int file, off_t offset) noexcept {
  return shunt_bridge.memory.mmap(address, bytes, protection, flags, file, offset);
}

void exit(int status) noexcept {
  shunt_bridge.before_ending();
  reinterpret_cast<decltype(&exit)>(dlsym(RTLD_NEXT, "exit"))(status);
  __builtin_trap();
}

void abort() noexcept {
  shunt_bridge.before_ending();
  reinterpret_cast<decltype(&abort)>(dlsym(RTLD_NEXT, "abort"))();
  __builtin_trap();
}

int pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) noexcept {
  return shunt_bridge.key_create(key, destructor);
}
int pthread_key_delete(pthread_key_t key) noexcept { return shunt_bridge.key_delete(key); }
void* pthread_getspecific(pthread_key_t key) noexcept { return shunt_bridge.getspecific(key); }
int pthread_setspecific(pthread_key_t key, const void* value) noexcept {
  // glibc declares that `value` is not read, and GCC then takes passing it on for a use of nothing.
  return shunt_bridge.setspecific(key, *const_cast<const void* volatile*>(&value));
}

int dl_iterate_phdr(int (*visit)(dl_phdr_info*, size_t, void*), void* data) {
  const int result = shunt_bridge.list_programs_objects(visit, data);
  return result != 0 ? result : shunt_bridge.list_objects(visit, data);
}

// glibc crashes on RTLD_GLOBAL outside the program's namespace. oneTBB asks for its allocator that way, and
// takes malloc when it is refused. The tail call keeps the caller's own search path.
void* dlopen(const char* path, int flags) noexcept {
  if ((flags & RTLD_GLOBAL) != 0) return nullptr;
  const auto open = reinterpret_cast<decltype(&dlopen)>(dlsym(RTLD_NEXT, "dlopen"));
  if (path == nullptr || path[0] != '/') return open(path, flags);
  // MKL opens its kernels by their path. Failing on an empty file leaves it a reason in dlerror.
  void* handle = open(shunt_bridge.is_damaged(path) ? "/dev/null" : path, flags);
  if (handle != nullptr) shunt_bridge.after_opening();
  return handle;
}

// libgfortran's name for it.
// NOLINTNEXTLINE(bugprone-reserved-identifier)
int __pthread_key_create(pthread_key_t* key, void (*destructor)(void*)) {
  return pthread_key_create(key, destructor);
}
}
#pragma GCC visibility pop
