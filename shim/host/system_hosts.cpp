#include "shim/host/system_hosts.hpp"

#include <dlfcn.h>

#include <array>
#include <atomic>
#include <climits>
#include <cstdlib>
#include <cstring>
#include <utility>

#include "backends/system/library_search.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/setting_value.hpp"
#include "shim/host/lookup.hpp"

namespace shunt {
namespace {

constexpr size_t most_members = 8;
using Paths = std::array<const char*, most_members>;

// Libraries that are opened together, once. Threads that come at once do the same work with the same result.
struct Group {
  std::atomic<bool> tried{false};
  std::array<std::atomic<link_map*>, most_members> members{};
};

std::atomic<int (*)()> stop_threads{nullptr};

link_map* loaded_object(const char* path, int flags) {
  link_map* object = nullptr;
  if (void* handle = open_library(path, RTLD_LAZY | flags)) dlinfo(handle, RTLD_DI_LINKMAP, &object);
  return object;
}

// The drop-ins stand before the libraries, so that the calls inside LAPACK come back to Shunt.
void open_behind_fronts(const Paths& paths, size_t count) {
  std::array<const char*, most_members + 2> all{};
  size_t size = 0;
  for (const char* name : {"libblas.so.3", "liblapack.so.3"}) {
    const link_map* object = loaded_object(name, RTLD_NOLOAD);
    if (object != nullptr && is_in_front(object->l_ld)) all[size++] = name;
  }
  for (size_t i = 0; i < count; ++i) all[size++] = paths[i];
  open_group(LM_ID_BASE, all.data(), size);
}

// Says whether any of them could be opened.
template <class Complain>
bool open_into(Group& group, const Paths& paths, size_t count, Complain complain) {
  open_behind_fronts(paths, count);
  bool any = false;
  for (size_t i = 0; i < count; ++i) {
    // If the group failed, this opens the library by itself, or says why not.
    link_map* object = loaded_object(paths[i], RTLD_NODELETE);
    if (object == nullptr) complain(paths[i], dlerror());
    if (object == nullptr || is_in_front(object->l_ld)) continue;
    // No library depends on it, so its destructor would come before theirs, and OpenBLAS's is final.
    if (void* openblas = symbol_behind_fronts(object, "openblas_get_config"))
      cancel_destructors(object_at(openblas));
    void* stop = symbol_near(object, "blas_thread_shutdown_");
    if (stop != nullptr && stop_threads == nullptr) stop_threads = reinterpret_cast<int (*)()>(stop);
    group.members[i] = object;
    any = true;
  }
  dlerror();
  return any;
}

void open_named_hosts(Group& group) {
  static std::atomic<bool> complained{false};
  bool may_complain = !complained.exchange(true);
  const auto complain = [&](const char* path, const char* problem) {
    if (std::exchange(may_complain, false))
      log(LogLevel::warn, "SHUNT_HOST accepts paths of libraries, with colons; leaving out %s: %s", path,
          problem);
  };
  const char* setting = secure_getenv("SHUNT_HOST");
  const std::string_view value = setting_value(setting != nullptr ? setting : "");
  // The engine complains of one that is too long. The copy is on the stack, since a host is needed without
  // memory too.
  char* text = strndupa(value.data(), value.size() <= longest_setting ? value.size() : 0);
  Paths paths{};
  size_t count = 0;
  for (char* rest = text; rest != nullptr;) {
    const std::string_view item = trimmed(strsep(&rest, ":"));
    if (item.empty()) continue;
    const_cast<char*>(item.data())[item.size()] = '\0';
    if (const char* problem =
            count < most_members ? problem_with_name(item.data()) : "there are more than 8") {
      complain(item.data(), problem);
    } else {
      paths[count++] = item.data();
    }
  }
  if (count > 0) open_into(group, paths, count, complain);
}

// Opens the first that works. A name that starts with "private/" is a file of Shunt's.
void open_one_of(Group& group, const Paths& candidates) {
  const Front& front = *announced_front(announced_front(true) != nullptr);
  std::array<char, PATH_MAX> own{};
  for (const char* path : candidates) {
    if (path == nullptr) return;
    if (std::strncmp(path, "private/", 8) == 0) {
      if (!front.private_path(path + 8, own.data(), own.size())) continue;
      path = own.data();
    }
    const LibrarySearch search(path);
    path = search.found();
    if (path != nullptr && problem_with_name(path) == nullptr &&
        open_into(group, {path}, 1, [](const char*, const char*) {}))
      return;
  }
}

#define IN_SYSTEM(path) SHUNT_SYSTEM_LIBDIR "/" path
constexpr std::array<Paths, 7> system_tiers{{
    {IN_SYSTEM("openblas-pthread/libopenblas.so.0"), IN_SYSTEM("openblas-openmp/libopenblas.so.0"),
     "private/../bundled/libopenblas.so.0", IN_SYSTEM("blis-pthread/libblas.so.3"),
     IN_SYSTEM("blis-openmp/libblas.so.3"), IN_SYSTEM("blis-serial/libblas.so.3")},
    {IN_SYSTEM("blas/libblas.so.3")},
    {IN_SYSTEM("lapack/liblapack.so.3")},
    {"private/spare.so"},
    // This late because Debian's serial OpenBLAS gives concurrent callers wrong results.
    {"libopenblasp.so.0", "libopenblas.so.0", "libflexiblas.so.3"},
    {"/usr/lib64/libblas.so.3", "/usr/lib/libblas.so.3"},
    {"/usr/lib64/liblapack.so.3", "/usr/lib/liblapack.so.3"},
}};

std::array<Group, 1 + system_tiers.size()> groups;

}  // namespace

void stop_threads_of_system_host() {
  if (const auto stop = stop_threads.load()) stop();
}

void* system_symbol(const char* name) {
  for (size_t i = 0; i < groups.size(); ++i) {
    Group& group = groups[i];
    if (!group.tried) {
      i == 0 ? open_named_hosts(group) : open_one_of(group, system_tiers[i - 1]);
      group.tried = true;
    }
    for (const link_map* member : group.members) {
      if (void* symbol = member != nullptr ? symbol_behind_fronts(member, name) : nullptr) return symbol;
    }
  }
  return nullptr;
}

}  // namespace shunt
