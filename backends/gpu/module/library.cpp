#include "backends/gpu/module/library.hpp"

#include <dlfcn.h>
#include <link.h>
#include <sys/stat.h>

#include <vector>

#include "backends/gpu/trouble.hpp"
#include "backends/system/folder_variable.hpp"
#include "backends/system/library_search.hpp"

namespace shunt::gpu {
namespace {

constexpr int open_flags = RTLD_LAZY | RTLD_LOCAL | RTLD_NODELETE;

bool is_file(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode);
}

std::string file_in(const std::string& place, const std::string& file) {
  const std::string folder = is_file(place) ? place.substr(0, place.rfind('/')) : place;
  for (const char* below : {"/", "/lib64/", "/lib/"}) {
    if (std::string path = std::string(folder).append(below).append(file); is_file(path)) return path;
  }
  return {};
}

std::vector<std::string> usual_toolkits() {
  std::vector<std::string> roots;
  for (const char* variable : {"CUDA_HOME", "CUDA_PATH", "CONDA_PREFIX"}) {
    if (const std::string root = folder_in(variable); !root.empty()) roots.push_back(root);
  }
  roots.insert(roots.end(), {SHUNT_CUDA_HOME, "/usr/local/cuda"});
  return roots;
}

}  // namespace

Library::Library(const std::string& path, const char* advice) {
  const LibrarySearch search(path.c_str());
  if (search.found() == nullptr) throw Trouble{failure(Fault::other, path.c_str(), LibrarySearch::refusal)};
  handle_ = dlopen(search.found(), open_flags);
  if (handle_ == nullptr) throw Trouble{failure(Fault::other, advice, dlerror())};
}

// The loader comes first, and with it the copy that the program has loaded.
Library Library::of_toolkit(const std::string& file, const std::string& place) {
  constexpr const char* advice = "name a CUDA Toolkit, as in SHUNT_BACKENDS=cublas=/usr/local/cuda";
  if (!place.empty()) {
    const std::string path = file_in(place, file);
    if (path.empty()) throw Trouble{failure(Fault::other, place.c_str(), ("it has no " + file).c_str())};
    return {path, advice};
  }
  const LibrarySearch search(file.c_str());
  if (search.found() != nullptr && dlopen(search.found(), open_flags) != nullptr) return {file, advice};
  dlerror();
  for (const std::string& root : usual_toolkits()) {
    if (const std::string path = file_in(root, file); !path.empty()) return {path, advice};
  }
  return {file, advice};
}

Library Library::of_driver(const std::string& place) {
  const std::string file = "libcuda.so.1";
  const std::string path = place.empty() ? "" : file_in(place, file);
  return {path.empty() ? file : path, "no NVIDIA driver"};
}

const char* Library::path() const {
  const link_map* object = nullptr;
  return dlinfo(handle_, RTLD_DI_LINKMAP, &object) == 0 ? object->l_name : "";
}

void* Library::symbol(const char* name) const {
  void* function = dlsym(handle_, name);
  if (function == nullptr) throw Trouble{failure(Fault::other, "CUDA is too old", dlerror())};
  return function;
}

}  // namespace shunt::gpu
