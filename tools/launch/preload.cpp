#include <dlfcn.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <filesystem>

#include "backends/system/text.hpp"
#include "tools/launch/environment.hpp"
#include "tools/launch/layout.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

bool has_any(const std::string& text, const char* characters) {
  return text.find_first_of(characters) != std::string::npos;
}

// What the program will have preloaded, this process has too.
bool is_preloaded_blas(const std::string& entry) {
  void* library = dlopen(entry.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (library == nullptr) return false;
  const bool found = std::ranges::any_of(std::array{"dgemm_", "ddot_", "cblas_dgemm", "dgetrf_"},
                                         [&](const char* name) { return dlsym(library, name) != nullptr; });
  dlclose(library);
  return found;
}

// Sanitizer runtimes insist on being first, so Shunt goes last; but a BLAS ahead of it would take every call.
std::string preload_list_with(const std::string& shunt) {
  std::string list = inherited("LD_PRELOAD");
  std::ranges::replace(list, ' ', ':');
  std::vector<std::string> entries;
  for (const std::string_view entry : split_items(list, ':')) {
    if (!fs::path(entry).filename().string().starts_with("libshunt.so")) entries.emplace_back(entry);
  }
  entries.insert(std::ranges::find_if(entries, is_preloaded_blas), shunt);
  return fmt::format("{}", fmt::join(entries, ":"));
}

// The link outlives this process, since the program's children load it too. Later runs use it again.
std::string link_with_plain_path(const fs::path& library) {
  fs::path temporary = inherited("TMPDIR");
  if (!temporary.is_absolute() || has_any(temporary, " :$")) temporary = "/tmp";
  const fs::path folder = temporary / fmt::format("shunt-{}", geteuid());
  mkdir(folder.c_str(), S_IRWXU);
  struct stat status {};
  if (lstat(folder.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) || status.st_uid != geteuid() ||
      (status.st_mode & (S_IWGRP | S_IWOTH)) != 0) {
    throw Failure("cannot preload {}: its path needs a link in {}, which is not a private folder of yours",
                  library.string(), folder.string());
  }
  const fs::path link = folder / fmt::format("libshunt.so.{:x}", hash_value(library));
  std::error_code error;
  create_symlink(library, link, error);
  if (error && (error != std::errc::file_exists || read_symlink(link) != library)) {
    throw Failure("cannot make the link {}: {}", link.string(), error.message());
  }
  return link;
}

}  // namespace

// The loader splits LD_PRELOAD at blanks and colons, splits LD_LIBRARY_PATH at colons and semicolons, and
// expands words such as $LIB in both. Neither has an escape.
Environment shunt_preload() {
  const fs::path library = installed_file("lib/libshunt.so");
  if (!has_any(library, " :$")) return {{"LD_PRELOAD", preload_list_with(library)}};
  if (has_any(library, ":;$")) return {{"LD_PRELOAD", preload_list_with(link_with_plain_path(library))}};
  const std::string search = inherited("LD_LIBRARY_PATH");
  return {{"LD_PRELOAD", preload_list_with(library.filename())},
          {"LD_LIBRARY_PATH", library.parent_path().string() + (search.empty() ? "" : ":") + search}};
}

}  // namespace shunt::tools
