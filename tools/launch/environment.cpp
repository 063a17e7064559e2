#include "tools/launch/environment.hpp"

#include <cstdlib>
#include <filesystem>

#include "backends/system/setting_value.hpp"
#include "policy/settings/paths.hpp"
#include "policy/variables/variables.hpp"
#include "tools/command/failure.hpp"

namespace shunt::tools {
namespace {

namespace fs = std::filesystem;

std::string absolute_item(std::string_view path, char separator, const Variable& variable) {
  std::string absolute = absolute_path(path);
  if (absolute.find(separator) != std::string::npos) {
    throw Failure("{} cannot hold {}, because '{}' separates its items: link to it from another folder",
                  variable.name, absolute, separator);
  }
  return absolute;
}

// A bare name that is not in this folder is left for the loader to search.
std::string absolute_library(std::string_view path, char separator, const Variable& variable) {
  std::error_code ignored;
  if (path.find('/') == std::string_view::npos && !fs::exists(path, ignored)) return std::string(path);
  return absolute_item(path, separator, variable);
}

std::string with_absolute_paths(const Variable& variable, const std::string& value) {
  Settings settings;
  // Shunt itself warns about a bad inherited value.
  if (apply(variable, value, settings)) return value;
  if (!settings.report.empty())
    return settings.report == "stderr" ? settings.report : absolute_report_path(settings.report);
  std::vector<std::string> items;
  if (settings.backends) {
    for (const auto& [name, path] : *settings.backends) {
      items.push_back(path.empty() ? name : name + "=" + absolute_item(path, ',', variable));
    }
    return fmt::format("{}", fmt::join(items, ","));
  }
  if (settings.cache && !settings.cache->empty()) {
    for (const std::string& folder : *settings.cache) items.push_back(absolute_item(folder, ':', variable));
    return fmt::format("{}", fmt::join(items, ":"));
  }
  if (std::string_view(variable.name) != "SHUNT_HOST") return value;
  for (const std::string_view path : split_items(value, ':')) {
    items.push_back(absolute_library(path, ':', variable));
  }
  return fmt::format("{}", fmt::join(items, ":"));
}

}  // namespace

std::string inherited(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr ? value : "";
}

void export_variables(const Environment& environment) {
  for (const auto& [name, value] : environment) setenv(name.c_str(), value.c_str(), 1);
}

Environment shunt_settings(const Environment& flags) {
  Environment environment;
  for (const Variable& variable : variables()) {
    const auto flag = flags.find(variable.name);
    const std::string value(setting_value(flag != flags.end() ? flag->second : inherited(variable.name)));
    if (flag != flags.end() || !value.empty())
      environment[variable.name] = with_absolute_paths(variable, value);
  }
  return environment;
}

}  // namespace shunt::tools
