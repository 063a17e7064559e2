#include "tools/report/sources.hpp"

#include <sys/stat.h>

#include <map>
#include <set>

#include "backends/system/text.hpp"
#include "tools/command/failure.hpp"
#include "tools/report/read.hpp"

namespace shunt::tools {
namespace {

// A report that is being written ends in ".part", and macOS leaves hidden twins of copied files.
std::vector<std::string> reports_in(const std::string& folder) {
  std::vector<std::string> paths;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    const std::string name = lower_case(entry.path().filename().string());
    std::error_code unreadable;
    if (name.ends_with(".json") && !name.starts_with('.') && entry.is_regular_file(unreadable))
      paths.push_back(entry.path());
  }
  if (error) throw Failure("{}: {}", folder, error.message());
  if (paths.empty()) throw Failure("{}: the folder has no file that ends in .json", folder);
  std::ranges::sort(paths);
  return paths;
}

}  // namespace

ReportSources read_sources(const std::vector<std::string>& files_and_folders) {
  ReportSources sources;
  const auto attempt = [&](const auto& step) {
    try {
      step();
    } catch (const Failure& failure) {
      complain(failure.what());
      sources.has_failed = true;
    }
  };
  std::error_code ignored;
  for (const std::string& path : files_and_folders) {
    if (std::filesystem::is_directory(path, ignored)) {
      attempt([&] { std::ranges::move(reports_in(path), std::back_inserter(sources.paths)); });
    } else {
      sources.paths.push_back(path);
    }
  }
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& path : sources.paths) {
    struct stat status {};
    if (stat(path.c_str(), &status) == 0 && !seen.emplace(status.st_dev, status.st_ino).second) continue;
    attempt([&] {
      sources.good.push_back({path, read_report(path), std::filesystem::last_write_time(path, ignored)});
    });
  }
  return sources;
}

void drop_repeated_processes(std::vector<ReportSource>& sources) {
  std::map<std::tuple<std::string, int64_t, int, std::string, std::string>, size_t> places;
  std::vector<ReportSource> kept;
  const auto progress = [](const Report& report) {
    return std::pair(!report.is_snapshot, report.wall_seconds);
  };
  for (ReportSource& source : sources) {
    const Report& report = source.report;
    const auto [place, is_new] =
        places.try_emplace({report.run, report.pid, report.rank.value_or(-1), report.program,
                            report.machine ? report.machine->name : ""},
                           kept.size());
    if (is_new || report.run.empty() || report.pid == 0) {
      kept.push_back(std::move(source));
      continue;
    }
    ReportSource& first = kept[place->second];
    if (progress(report) > progress(first.report)) std::swap(source, first);
    complain(fmt::format("{} is left out: {} is a report of the same process", source.path, first.path));
  }
  sources = std::move(kept);
}

}  // namespace shunt::tools
