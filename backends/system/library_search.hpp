// Keeps the loader's search for a library out of the working folder, where an empty or relative item of
// LD_LIBRARY_PATH would lead it. Needs only libc, so the fronts use it too.
#pragma once

#include <dlfcn.h>
#include <unistd.h>

#include <array>
#include <climits>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace shunt {

// For a library that Shunt itself asks for.
class LibrarySearch {
 public:
  // `name` has to outlive this.
  explicit LibrarySearch(const char* name) : found_(name) {
    Dl_serinfo size{};
    dl_find_object self{};
    if (std::strchr(name, '/') != nullptr || _dl_find_object(const_cast<char*>(refusal), &self) != 0 ||
        dlinfo(self.dlfo_link_map, RTLD_DI_SERINFOSIZE, &size) != 0 || size.dls_cnt == 0)
      return;
    auto* folders = static_cast<Dl_serinfo*>(std::malloc(size.dls_size));
    if (folders == nullptr) return;
    folders->dls_size = size.dls_size;
    folders->dls_cnt = size.dls_cnt;
    if (dlinfo(self.dlfo_link_map, RTLD_DI_SERINFO, folders) == 0) pass_over_relative(*folders, name);
    std::free(folders);
  }
  LibrarySearch(const LibrarySearch&) = delete;

  // What to give to dlopen: the name, or if a relative folder has it, its path in the next absolute one. Null
  // if there is none.
  const char* found() const { return found_; }

  // The file in the first absolute folder that has the name, or null.
  const char* file() const { return file_; }

  static constexpr const char* refusal =
      "it is only in the working folder, from which Shunt takes no library";

 private:
  void pass_over_relative(const Dl_serinfo& folders, const char* name) {
    const Dl_serpath* first = folders.dls_serpath;
    for (const Dl_serpath* folder = first; folder != first + folders.dls_cnt; ++folder) {
      const int length = std::snprintf(path_.data(), path_.size(), "%s/%s", folder->dls_name, name);
      if (length >= static_cast<int>(path_.size()) || access(path_.data(), F_OK) != 0) continue;
      if (path_[0] != '/') {
        found_ = nullptr;
        continue;
      }
      file_ = path_.data();
      if (found_ == nullptr) found_ = file_;
      return;
    }
  }

  const char* found_;
  const char* file_ = nullptr;
  std::array<char, PATH_MAX> path_{};
};

}  // namespace shunt
