#include "tools/report/sites/blame.hpp"

#include <algorithm>

namespace shunt::tools {
namespace {

using Beginnings = std::initializer_list<const char*>;

// These go by name, since clusters and conda keep them anywhere, and static links put them in the program.
const Beginnings wrapper_files{"liblapacke",   "libcblas",   "libblas.", "liblapack.",   "libopenblas",
                               "libflexiblas", "libmkl_",    "libshunt", "libarmadillo", "libgfortran",
                               "libgomp",      "libomp",     "libiomp",  "libtbb",       "libstdc++",
                               "libc.",        "libpthread", "ld-linux"};
const Beginnings wrapper_functions{
    "LAPACKE_", "cblas_",      "gsl_blas_", "_gfortran_", "_FortranA",   "Fortran::runtime::",
    "arma::",   "Eigen::",     "xt::",      "cxxblas::",  "cxxlapack::", "blaze::",
    "std::",    "__gnu_cxx::", "tbb::",     "GOMP_",      "__kmp",       "__libc_start"};
const Beginnings interpreter_files{"python2", "python3", "libpython", "libR.", "liboctinterp", "libjulia"};

const Beginnings system_folders{"/usr/lib", "/usr/bin/", "/usr/sbin/", "/lib/", "/lib64/", "/bin/"};
const Beginnings package_folders{"/site-packages/", "/dist-packages/", "/R/library/", "/site-library/"};

bool begins_with_any(std::string_view text, Beginnings beginnings) {
  return std::ranges::any_of(beginnings,
                             [&](std::string_view beginning) { return text.starts_with(beginning); });
}

}  // namespace

CodeOwner owner_of(const std::string& module_path, const SourcePlace& place) {
  const std::string_view file = std::string_view(module_path).substr(module_path.rfind('/') + 1);
  if (file == "python" || begins_with_any(file, interpreter_files)) return CodeOwner::interpreter;
  if (file.empty() || begins_with_any(file, wrapper_files) || place.is_system_header ||
      place.function == "_start" || begins_with_any(place.function, wrapper_functions)) {
    return CodeOwner::wrapper;
  }
  const auto is_in_path = [&](std::string_view folder) {
    return module_path.find(folder) != std::string::npos;
  };
  const bool is_library =
      begins_with_any(module_path, system_folders) || std::ranges::any_of(package_folders, is_in_path);
  return is_library ? CodeOwner::library : CodeOwner::user;
}

size_t frame_to_charge(std::span<const NamedFrame* const> frames) {
  const auto merit = [](const NamedFrame* frame) {
    switch (frame->owner) {
      case CodeOwner::user: return frame->place.line > 0 ? 5 : 4;
      case CodeOwner::library: return frame->place.function.empty() ? 2 : 3;
      case CodeOwner::interpreter: return 1;
      default: return 0;
    }
  };
  // Beyond an interpreter's first frame lie its loop and whatever started it, the same for every call.
  const auto interpreter = std::ranges::find(frames, CodeOwner::interpreter, &NamedFrame::owner);
  const auto end = interpreter == frames.end() ? interpreter : interpreter + 1;
  return std::ranges::max_element(frames.begin(), end, {}, merit) - frames.begin();
}

}  // namespace shunt::tools
