// The reports that a command line names: files, and folders of them.
#pragma once

#include <filesystem>

#include "policy/record/report.hpp"

namespace shunt::tools {

struct ReportSource {
  std::string path;
  Report report;
  std::filesystem::file_time_type written;
};

struct ReportSources {
  std::vector<ReportSource> good;
  std::vector<std::string> paths;  // of every file, bad ones too
  bool has_failed = false;
};

// A bad file gets a message and does not stop the others. A file that is named twice is read once.
ReportSources read_sources(const std::vector<std::string>& files_and_folders);

// Of several reports of one process, only the latest stays. A message names the others.
void drop_repeated_processes(std::vector<ReportSource>& sources);

}  // namespace shunt::tools
