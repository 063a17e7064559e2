#include "tools/doctor/blas_signs.hpp"

#include <array>

#include "backends/system/text.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

struct Message {
  const char* library;
  const char* text;
  bool is_guess = false;
};

constexpr std::array messages{
    Message{"OpenBLAS", "OpenBLAS : "},
    Message{"MKL", "MKL ERROR: Parameter"},
    Message{"BLIS", "libblis: "},
    Message{"a BLAS or LAPACK", "had an illegal value", true},
    Message{"a BLAS or LAPACK", "Parameter %d to routine %s was incorrect", true},
};

// Such as DGEMM, dgemm_64 or my_dgemm_, but no name of C++'s.
bool looks_like_blas(std::string_view name) {
  const std::string lower = lower_case(name);
  return !name.starts_with("_Z") &&
         std::ranges::any_of(std::array{"gemm", "gemv", "ddot", "axpy", "getrf", "potrf"},
                             [&](const char* stem) { return lower.find(stem) != std::string::npos; });
}

bool is_spawner(std::string_view name) {
  return name.starts_with("execv") || name.starts_with("execl") || name.starts_with("posix_spawn") ||
         name == "system" || name == "popen";
}

}  // namespace

Names intercepted_routines() {
  const ElfFile preload(installed_file("lib/libshunt.so"));
  Names routines;
  for (const std::string_view name : preload.symbols().exported) {
    if (!name.starts_with("shunt_")) routines.emplace(name);
  }
  return routines;
}

BlasSigns::BlasSigns(ElfFile elf, const Names& routines) : file(std::move(elf)) {
  const ElfFile::Symbols symbols = file.symbols();
  for (const std::string_view name : symbols.imported) {
    if (routines.contains(name)) {
      imported.emplace(name);
    } else if (looks_like_blas(name)) {
      renamed.emplace(name);
    }
    has_loops |= name == "shunt_loop_begin";
    opens_libraries |= name == "dlopen" || name == "dlmopen";
    starts_programs |= is_spawner(name);
  }
  for (const std::string_view name : symbols.exported) {
    if (routines.contains(name)) exported.emplace(name);
    is_shunt |= name == "shunt_version";
  }
  for (const std::string_view name : symbols.defined) {
    if (routines.contains(name)) defined.emplace(name);
  }
  is_stripped = symbols.is_stripped;
}

std::string BlasSigns::embedded_library(bool may_guess) const {
  // It has them all, in the table above.
  if (std::error_code ignored; std::filesystem::equivalent(file.path(), "/proc/self/exe", ignored)) return {};
  for (const Message& message : messages) {
    if ((may_guess || !message.is_guess) && file.holds_text(message.text)) return message.library;
  }
  return {};
}

std::string BlasSigns::own_blas(bool may_guess) const {
  if (!defined.empty()) return some_of(defined);
  const std::string library = imported.empty() ? embedded_library(may_guess && is_stripped) : "";
  return library.empty() ? "" : library + ", to judge by its messages";
}

std::string some_of(const Names& routines) {
  const auto is_familiar = [](const std::string& name) { return name.find("dgemm") != std::string::npos; };
  const auto familiar = std::ranges::find_if(routines, is_familiar);
  const std::string& first = familiar != routines.end() ? *familiar : *routines.begin();
  if (routines.size() == 1) return first;
  return fmt::format("{} and {} more routine{}", first, routines.size() - 1, routines.size() > 2 ? "s" : "");
}

}  // namespace shunt::tools
