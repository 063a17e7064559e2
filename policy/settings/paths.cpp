#include "policy/settings/paths.hpp"

#include <unistd.h>

#include <cstdlib>
#include <memory>

#include "backends/system/folder_variable.hpp"

namespace shunt {
namespace {

// Returns what has to stand before the rest of `path`.
std::string take_base(std::string_view& path) {
  if (path.starts_with('/')) return {};
  if (std::string home = folder_in("HOME"); !home.empty() && (path == "~" || path.starts_with("~/"))) {
    path.remove_prefix(1);
    return home;
  }
  const std::unique_ptr<char, decltype(&free)> current(getcwd(nullptr, 0), free);
  return current ? std::string(current.get()) + (current.get()[1] != '\0' ? "/" : "") : "";
}

}  // namespace

std::string absolute_path(std::string_view typed) {
  std::string base = take_base(typed);
  return base.append(typed);
}

std::string absolute_report_path(std::string_view typed) {
  const std::string base = take_base(typed);
  return literal_report_path(base).append(typed);
}

std::string literal_report_path(std::string_view path) {
  std::string escaped;
  for (const char c : path) escaped.append(c == '%' ? 2 : 1, c);
  return escaped;
}

}  // namespace shunt
