#include <sys/stat.h>

#include "backends/library/vendor.hpp"
#include "backends/system/folder_variable.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/private_files.hpp"
#include "backends/system/real_path.hpp"

namespace shunt {
namespace {

constexpr const char* system_folder = SHUNT_SYSTEM_LIBDIR;

bool has_mode(const std::string& path, mode_t kind) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IFMT) == kind;
}

// The file names that make up a library, each without its version.
std::vector<std::string> members(Vendor vendor) {
  switch (vendor) {
    case Vendor::openblas: return {"libopenblas.so"};
    case Vendor::blis: return {"libblis.so"};
    // Not libmkl_rt, which would bring its own threads.
    case Vendor::mkl: return {"libmkl_gf_lp64.so", "libmkl_sequential.so", "libmkl_core.so"};
    default: return {"libblas.so"};
  }
}

std::vector<std::string> usual_folders(Vendor vendor) {
  std::vector<std::string> folders;
  const auto add_system = [&](std::initializer_list<const char*> names) {
    for (const char* name : names) folders.push_back(std::string(system_folder) + name);
  };
  const auto add_variable = [&](const char* variable, const char* below) {
    for (const std::string& folder : folders_in(variable)) folders.push_back(folder + below);
  };
  switch (vendor) {
    case Vendor::openblas: add_system({"/openblas-pthread", "/openblas-openmp", "/openblas-serial"}); break;
    case Vendor::blis: add_system({"/blis-serial", "/blis-pthread", "/blis-openmp"}); break;
    case Vendor::mkl:
      add_variable("MKLROOT", "/lib");
      add_variable("MKLROOT", "/lib/intel64");
      folders.emplace_back("/opt/intel/oneapi/mkl/latest/lib");
      break;
    default: add_system({"/blas"}); return folders;
  }
  add_variable("CONDA_PREFIX", "/lib");
  add_variable("LD_LIBRARY_PATH", "");
  add_system({""});
  folders.push_back(private_file("../bundled"));
  return folders;
}

std::string find_member(const std::string& folder, const std::string& name) {
  constexpr int highest_version = 5;  // Debian 12 has BLIS at 4, and MKL 2026 is at 3
  std::string path = folder + "/" + name;
  if (has_mode(path, S_IFREG)) return path;
  for (int version = highest_version; version >= 0; --version) {
    if (std::string versioned = path + "." + std::to_string(version); has_mode(versioned, S_IFREG))
      return versioned;
  }
  return {};
}

LibraryFiles files_in(Vendor vendor, const std::string& folder) {
  LibraryFiles files;
  for (const std::string& name : members(vendor)) {
    files.paths.push_back(find_member(folder, name));
    if (files.paths.back().empty()) return {{}, (folder + " has no ").append(name)};
  }
  return files;
}

LibraryFiles named_files(Vendor vendor, const std::string& path) {
  if (has_mode(path, S_IFDIR))
    return files_in(vendor, has_mode(path + "/lib", S_IFDIR) ? path + "/lib" : path);
  const std::optional<std::string> resolved = real_path(path.c_str());
  const std::string file = resolved.value_or(path);
  const size_t slash = file.rfind('/');
  const bool is_mkl_layer = resolved && file.compare(slash + 1, 7, "libmkl_") == 0;
  if (vendor == Vendor::mkl && is_mkl_layer) return files_in(vendor, file.substr(0, slash));
  return {{file}, {}};
}

LibraryFiles usual_files(Vendor vendor) {
  for (const std::string& folder : usual_folders(vendor)) {
    if (!has_mode(folder, S_IFDIR)) continue;
    LibraryFiles files = files_in(vendor, folder);
    if (files.paths.empty()) continue;
    const std::string lapack =
        vendor == Vendor::reference ? find_member(folder + "/../lapack", "liblapack.so") : "";
    if (!lapack.empty()) files.paths.push_back(lapack);
    return files;
  }
  return {{}, "no " + members(vendor).front() + " was found; name its path in SHUNT_BACKENDS"};
}

}  // namespace

LibraryFiles find_library_files(Vendor vendor, const std::string& path) {
  LibraryFiles files = path.empty() ? usual_files(vendor) : named_files(vendor, path);
  for (const std::string& file : files.paths) {
    if (const char* problem = problem_with_library(file.c_str())) return {{}, file + ": " + problem};
  }
  return files;
}

}  // namespace shunt
