// What a program would read and write: the cache, the model and the report.
#include <unistd.h>

#include <cstring>
#include <filesystem>

#include "policy/model/model.hpp"
#include "policy/store/cache.hpp"
#include "tools/doctor/checks.hpp"

namespace shunt::tools {
namespace {

// A folder that is missing will be made. Empty if it can be written.
std::string problem_with_writing(std::filesystem::path folder) {
  std::error_code ignored;
  while (!exists(folder, ignored) && folder.has_relative_path()) folder = folder.parent_path();
  if (!is_directory(folder, ignored)) return folder.string() + " is not a folder";
  return access(folder.c_str(), W_OK | X_OK) == 0 ? "" : folder.string() + ": " + std::strerror(errno);
}

const char* why_unused(Condition condition) {
  return condition == Condition::newer ? "is from a newer release" : "is damaged";
}

void check_learned(Sheet& sheet, const Cache& cache) {
  bool has_any = false;
  cache.read(Cache::learned, [&](const std::string& path, std::string_view file) {
    Learned learned;
    const Condition condition = learned.unpack(file);
    sheet.note("Cache", condition == Condition::whole
                            ? fmt::format("{} has {} measured times", path, learned.lessons.size())
                            : fmt::format("{} {}, and is not used", path, why_unused(condition)));
    has_any = true;
    return condition;
  });
  if (!has_any) sheet.note("Cache", "nothing has been learned yet with this processor and these backends");
}

void check_model(Sheet& sheet, const Cache& cache) {
  Model model = default_model();
  std::string tuned;
  cache.read(Cache::tuned, [&](const std::string& path, std::string_view file) {
    const Condition condition = model.unpack(file);
    if (condition == Condition::whole) {
      tuned = path;
    } else {
      sheet.problem("Model", fmt::format("{} {}, and is not used: delete it, or run `shunt tune`", path,
                                         why_unused(condition)));
    }
    return condition;
  });
  const bool knows_processor = model.threads_seen(this_processor()) > 0;
  sheet.note("Model",
             fmt::format("{}, {}", tuned.empty() ? "the default" : tuned,
                         knows_processor ? "trained on this kind of processor"
                                         : "trained on another processor: `shunt tune` fits it to this one"));
}

}  // namespace

void check_report(Sheet& sheet, const Settings& settings) {
  const std::string folder = std::filesystem::path(settings.report).parent_path();
  // A folder with a % is known only to the process that reports.
  if (folder.empty() || folder.find('%') != std::string::npos || access(settings.report.c_str(), W_OK) == 0)
    return;
  if (access(folder.c_str(), W_OK | X_OK) != 0)
    sheet.problem("Settings",
                  fmt::format("SHUNT_REPORT cannot be written in {}: {}", folder, std::strerror(errno)));
}

void check_cache(Sheet& sheet, const Settings& settings, const Roster& roster) {
  const Cache cache(settings, roster.builds());
  if (cache.is_off()) {
    sheet.note("Cache", settings.cache ? "off" : "off, since neither XDG_CACHE_HOME nor HOME is set");
  } else {
    const std::string folder = std::filesystem::path(cache.path_of(Cache::learned)).parent_path();
    const std::string problem = problem_with_writing(folder);
    sheet.note("Cache",
               problem.empty() ? folder : fmt::format("{}, where nothing can be kept: {}", folder, problem));
    check_learned(sheet, cache);
  }
  check_model(sheet, cache);
}

}  // namespace shunt::tools
