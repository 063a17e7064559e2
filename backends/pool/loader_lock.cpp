#include "backends/pool/loader_lock.hpp"

#include <dlfcn.h>
#include <link.h>
#include <pthread.h>
#include <unistd.h>

#include "backends/system/loader.hpp"

namespace shunt {
namespace {

const int* loader_lock_owner = nullptr;

// glibc has no name for the lock. It is the one recursive mutex in the loader's data that this thread owns
// now.
[[gnu::constructor]] void find_loader_lock() {
  const auto* data = static_cast<const char*>(symbol_from(RTLD_DEFAULT, "_rtld_global"));
  Dl_info object{};
  void* symbol = nullptr;
  if (data == nullptr || dladdr1(data, &object, &symbol, RTLD_DL_SYMENT) == 0 || symbol == nullptr) return;
  const size_t bytes = static_cast<const ElfW(Sym)*>(symbol)->st_size;
  const pid_t self = gettid();
  for (size_t at = 0; at + sizeof(pthread_mutex_t) <= bytes; at += alignof(pthread_mutex_t)) {
    const auto& mutex = reinterpret_cast<const pthread_mutex_t*>(data + at)->__data;
    if (mutex.__kind != PTHREAD_MUTEX_RECURSIVE || mutex.__owner != self || mutex.__count == 0) continue;
    loader_lock_owner = &mutex.__owner;
    return;
  }
}

}  // namespace

bool holds_loader_lock() {
  const int owner = loader_lock_owner != nullptr ? __atomic_load_n(loader_lock_owner, __ATOMIC_RELAXED) : 0;
  return owner != 0 && owner == gettid();
}

}  // namespace shunt
