#include "backends/library/private_space.hpp"

#include <dlfcn.h>
#include <gnu/lib-names.h>
#include <malloc.h>
#include <sys/auxv.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <bit>
#include <clocale>
#include <csetjmp>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <string_view>

#include "backends/library/bridge.hpp"
#include "backends/library/reserve.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/machine/job.hpp"
#include "backends/system/allowance.hpp"
#include "backends/system/bookkeeping.hpp"
#include "backends/system/growing_list.hpp"
#include "backends/system/library_search.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/once.hpp"
#include "backends/system/opening.hpp"
#include "backends/system/private_files.hpp"
#include "backends/system/uninterrupted.hpp"

namespace shunt {
namespace {

// The second libc and libm, libgfortran, hwloc, libunwind, and oneTBB with its libstdc++.
constexpr size_t helper_bytes = 16 << 20;
// For the libraries' constructors and hwloc's tables.
constexpr size_t common_reserve_bytes = 8 << 20;
// For the loader's records. It ends the process if it cannot enlarge its table of C++'s unique symbols.
constexpr size_t loader_heap_bytes = 64 << 10;

constexpr const char* out_of_memory = "memory has run out";

// A group of files. The reserve has a share for each thread that has passed its door.
struct Tenant {
  const std::vector<std::string>* paths = nullptr;
  size_t thread_bytes = 0;
  std::atomic<int> idle_shares{0};
};

struct ThreadLocals {
  size_t module, bytes;
};

struct Space {
  Once created;
  Lmid_t id = 0;
  link_map* first = nullptr;
  std::array<Tenant, 64> tenants{};
  GrowingList<ThreadLocals> thread_locals{};
  std::atomic<bool> lost_track{false};  // of some of those
  pthread_key_t exit_key = 0;
  void* (*find_thread_local)(const size_t*) = nullptr;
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
  // A setuid program's is not to be trusted.
  for (char** entry = getauxval(AT_SECURE) != 0 ? nullptr : environ; entry != nullptr && *entry != nullptr;
       ++entry) {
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

void settle(link_map* object) {
  // At exit, the loader finishes with this namespace before it runs any of the program's destructors.
  cancel_destructors(object);
  size_t module = 0;
  const auto is_known = [&](const ThreadLocals& each) { return each.module == module; };
  if (dlinfo(object, RTLD_DI_TLS_MODID, &module) != 0 || module == 0 ||
      space.thread_locals.find(is_known) != nullptr)
    return;
  if (space.thread_locals.add(ThreadLocals{module, thread_local_bytes(object)}) == nullptr)
    space.lost_track = true;
}

void settle_new_objects() {
  while_objects_stand_still([] {
    for (link_map* object = space.first; object != nullptr; object = object->l_next) {
      if (object_at(object->l_ld) == object) settle(object);
    }
  });
}

// glibc allocates a library's thread-local variables at their first use, and ends the process if it cannot.
bool allocate_thread_locals() {
  size_t bytes = 0;
  space.thread_locals.for_each([&](const ThreadLocals& each) { bytes += each.bytes; });
  if (space.lost_track || !make_heap_room(bytes)) return false;
  space.thread_locals.for_each([](const ThreadLocals& each) {
    const std::array<size_t, 2> module_and_offset{each.module, 0};
    space.find_thread_local(module_and_offset.data());
  });
  return true;
}

// The second libc never saw this thread start, so its character tables for it are null until then.
void introduce_thread() { space.use_locale(LC_GLOBAL_LOCALE); }

thread_local std::jmp_buf* escape = nullptr;

void escape_if_on_trial() {
  if (escape != nullptr) std::longjmp(*escape, 1);
}

bool fail_space(const std::string& problem) {
  space.problem = (new std::string(problem))->c_str();
  return false;
}

bool create_space() {
  space.problem = out_of_memory;
  const std::string path = private_file("bridge.so");
  if (const char* problem = problem_with_library(path.c_str())) return fail_space(path + ": " + problem);
  // libc's own allocator, not the program's: a leak checker cannot see the pointers that this namespace
  // holds.
  void* libc = dlopen(LIBC_SO, RTLD_LAZY | RTLD_NOLOAD);
  if (libc == nullptr) return fail_space(loader_error());
  char** environment = private_environment();
  if (!claim_memory(helper_bytes) || !grow_reserve(common_reserve_bytes) ||
      pthread_key_create(&space.exit_key, [](void*) { Door::leave_all(); }) != 0)
    return false;
  void* bridge = dlmopen(LM_ID_NEWLM, path.c_str(), RTLD_NOW | RTLD_NODELETE);
  if (bridge == nullptr) return fail_space(loader_error());
  auto* functions = static_cast<Bridge*>(symbol_from(bridge, bridge_symbol));
  if (functions == nullptr) return fail_space(path + " is not Shunt's");
#define SHUNT_LIBC(function) reinterpret_cast<decltype(&(function))>(dlsym(libc, #function))
  *functions = {
      backed_by_reserve({SHUNT_LIBC(malloc), SHUNT_LIBC(calloc), SHUNT_LIBC(realloc), SHUNT_LIBC(free),
                         SHUNT_LIBC(posix_memalign), SHUNT_LIBC(malloc_usable_size), SHUNT_LIBC(mmap)}),
      pthread_key_create,
      pthread_key_delete,
      pthread_getspecific,
      pthread_setspecific,
      SHUNT_LIBC(dl_iterate_phdr),
      list_programs_objects,
      [](const char* file) { return access(file, F_OK) == 0 && problem_with_library(file) != nullptr; },
      settle_new_objects,
      escape_if_on_trial};
  *static_cast<char***>(dlsym(bridge, "environ")) = environment;
  // A library's complaints must not come among the program's results.
  *static_cast<std::FILE**>(dlsym(bridge, "stdout")) = *static_cast<std::FILE**>(dlsym(bridge, "stderr"));
  space.use_locale = reinterpret_cast<decltype(&uselocale)>(dlsym(bridge, "uselocale"));
  space.find_thread_local =
      reinterpret_cast<decltype(space.find_thread_local)>(dlsym(bridge, "__tls_get_addr"));
  return dlinfo(bridge, RTLD_DI_LMID, &space.id) == 0 && dlinfo(bridge, RTLD_DI_LINKMAP, &space.first) == 0;
}

// Its number, or the count of tenants if there is no place left.
size_t tenant_of(const std::vector<std::string>& paths, size_t thread_bytes) {
  const std::lock_guard lock(bookkeeping_mutex);
  const auto found = std::ranges::find_if(space.tenants, [&](const Tenant& each) {
    return each.paths == nullptr || (*each.paths == paths && each.thread_bytes == thread_bytes);
  });
  if (found != space.tenants.end() && found->paths == nullptr) {
    found->paths = new std::vector(paths);
    found->thread_bytes = thread_bytes;
  }
  return found - space.tenants.begin();
}

}  // namespace

Opened open_private(const std::vector<std::string>& paths, size_t thread_bytes) {
  const Uninterrupted uninterrupted;
  std::vector<const char*> names;
  size_t file_bytes = 0;
  for (const std::string& path : paths) {
    if (const char* problem = problem_with_name(path.c_str())) return {nullptr, path + ": " + problem};
    if (struct stat status{}; path.starts_with('/') && stat(path.c_str(), &status) == 0)
      file_bytes += status.st_size;
    names.push_back(path.c_str());
  }
  const LibrarySearch search(names.front());
  if (search.found() == nullptr) return {nullptr, paths.front() + ": " + LibrarySearch::refusal};
  names.front() = search.found();
  // It is of no use unless every core can be inside it, and it leaves as much again for the rest of Shunt.
  const bool has_room = bool{MemoryClaim(2 * (file_bytes + usable_cores() * thread_bytes))};
  MemoryClaim files(file_bytes);
  if (!has_room || !files) return {nullptr, "it needs more of the process's memory cap than Shunt may take"};
  if (!space.created.run(create_space))
    return {nullptr, std::string("no private namespace: ") + space.problem};
  const size_t number = tenant_of(paths, thread_bytes);
  if (number == space.tenants.size()) return {nullptr, "too many libraries are open"};
  const Door door(static_cast<int>(number));
  if (!door.admit()) return {nullptr, out_of_memory};

  const int buffers = buffers_from_reserve();
  void* handle = nullptr;
  {
    // An exit between the opening and the settling would run the destructors under the thread that is about
    // to call.
    const Opening opening;
    if (!opening || !make_heap_room(loader_heap_bytes))
      return {nullptr, "the process is ending, or memory has run out"};
    handle = open_group(space.id, names.data(), names.size());
    if (handle == nullptr) return {nullptr, loader_error()};
    files.keep();
    settle_new_objects();
  }
  // OpenBLAS's OpenMP build takes a buffer as it starts, and keeps it.
  if ((buffers_from_reserve() != buffers && !grow_reserve(thread_bytes)) || !allocate_thread_locals())
    return {nullptr, out_of_memory};
  return {handle, {}, door};
}

bool survives(const std::function<void()>& calls) {
  std::jmp_buf landing;
  if (setjmp(landing) == 0) {
    escape = &landing;
    calls();
    escape = nullptr;
    return true;
  }
  escape = nullptr;
  return false;
}

bool Door::admit_anew() const noexcept {
  Tenant& tenant = space.tenants[number_];
  unnoticed([&] {
    introduce_thread();
    if (pthread_setspecific(space.exit_key, &space) != 0 || !allocate_thread_locals()) return;
    int idle = tenant.idle_shares;
    while (idle > 0 && !tenant.idle_shares.compare_exchange_weak(idle, idle - 1)) {
    }
    if (idle > 0 || grow_reserve(tenant.thread_bytes)) passed_ |= uint64_t{1} << number_;
  });
  return (passed_ >> number_ & 1) != 0;
}

void Door::leave_all() noexcept {
  for (; passed_ != 0; passed_ &= passed_ - 1) ++space.tenants[std::countr_zero(passed_)].idle_shares;
}

}  // namespace shunt
