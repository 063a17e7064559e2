#include "backends/library/private_space.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <clocale>
#include <cstring>
#include <string_view>

#include "backends/library/bridge.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/once.hpp"
#include "backends/system/private_files.hpp"

namespace shunt {
namespace {

struct Space {
  Once created;
  Lmid_t id = 0;
  decltype(&uselocale) use_locale = nullptr;
  const char* problem = "another thread is still opening it";
};

constinit Space space;

// The program's, so that choices such as OPENBLAS_CORETYPE and MKL_CBWR hold, less all that would start or
// bind threads, print, or load plugins.
char** private_environment() {
  constexpr std::array<std::string_view, 9> dropped{"OMP_",     "GOMP_",       "KMP_",
                                                    "BLIS_JC_", "BLIS_IC_",    "BLIS_JR_",
                                                    "BLIS_IR_", "MKL_VERBOSE", "OPENBLAS_VERBOSE"};
  constexpr std::array fixed{"OPENBLAS_NUM_THREADS=1", "OPENBLAS_MAIN_FREE=1", "OMP_NUM_THREADS=1",
                             "BLIS_NUM_THREADS=1",     "HWLOC_PLUGINS_PATH=",  "HWLOC_HIDE_ERRORS=2"};
  static auto& entries = *new std::vector<char*>;
  for (const char* entry : fixed) entries.push_back(const_cast<char*>(entry));
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    const std::string_view text = *entry;
    if (std::ranges::any_of(dropped, [&](auto prefix) { return text.starts_with(prefix); })) continue;
    if (char* copy = strdup(*entry)) entries.push_back(copy);
  }
  // An OpenBLAS that is older than the processor would fall back to its SSE3 kernels. The first entry counts.
  if (vector_unit() != VectorUnit::basic) {
    const char* core = vector_unit() == VectorUnit::avx512 ? "OPENBLAS_CORETYPE=SkylakeX"
                       : is_intel()                        ? "OPENBLAS_CORETYPE=Haswell"
                                                           : "OPENBLAS_CORETYPE=Zen";
    entries.push_back(const_cast<char*>(core));
  }
  entries.push_back(nullptr);
  return entries.data();
}

std::string loader_error() {
  const char* error = dlerror();
  return error != nullptr ? error : "cannot make a file in memory and open it through /proc";
}

// libunwind has to find the tables of the program's code. The others must not learn of its libraries.
int list_programs_objects(int (*visit)(dl_phdr_info*, size_t, void*), void* data) {
  const link_map* visitor = object_at(reinterpret_cast<void*>(visit));
  if (visitor == nullptr || std::strstr(visitor->l_name, "/libunwind") == nullptr) return 0;
  // After a tail call, the caller would be the bridge.
  const volatile int result = dl_iterate_phdr(visit, data);
  return result;
}

bool create_space() {
  void* bridge = dlmopen(LM_ID_NEWLM, private_file("bridge.so").c_str(), RTLD_NOW | RTLD_NODELETE);
  if (bridge == nullptr) {
    space.problem = (new std::string(loader_error()))->c_str();
    return false;
  }
  // libc's own allocator, not the program's: a leak checker cannot see the pointers that this namespace
  // holds.
  void* libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
#define SHUNT_LIBC(function) reinterpret_cast<decltype(&(function))>(dlsym(libc, #function))
  *static_cast<Bridge*>(dlsym(bridge, bridge_symbol)) = {
      SHUNT_LIBC(malloc),  SHUNT_LIBC(calloc),          SHUNT_LIBC(realloc),
      SHUNT_LIBC(free),    SHUNT_LIBC(posix_memalign),  SHUNT_LIBC(malloc_usable_size),
      pthread_key_create,  pthread_key_delete,          pthread_getspecific,
      pthread_setspecific, SHUNT_LIBC(dl_iterate_phdr), list_programs_objects};
  *static_cast<char***>(dlsym(bridge, "environ")) = private_environment();
  space.use_locale = reinterpret_cast<decltype(&uselocale)>(dlsym(bridge, "uselocale"));
  return dlinfo(bridge, RTLD_DI_LMID, &space.id) == 0;
}

}  // namespace

Opened open_private(const std::vector<std::string>& paths) {
  if (!space.created.run(create_space))
    return {nullptr, std::string("no private namespace: ") + space.problem};
  enter_private_space();
  std::vector<const char*> names;
  names.reserve(paths.size());
  for (const std::string& path : paths) names.push_back(path.c_str());
  void* handle = open_group(space.id, names.data(), names.size());
  if (handle == nullptr) return {nullptr, loader_error()};
  // At exit, the loader finishes with this namespace before it runs any of the program's destructors.
  link_map* object = nullptr;
  dlinfo(handle, RTLD_DI_LINKMAP, &object);
  for (; object != nullptr; object = object->l_next) {
    if (object_at(object->l_ld) == object) cancel_destructors(object);
  }
  return {handle, {}};
}

// The second libc never saw this thread start, so its character tables for it are null until then.
void prepare_thread_for_private_space() { space.use_locale(LC_GLOBAL_LOCALE); }

}  // namespace shunt
