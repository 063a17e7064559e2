// `shunt report`: merges or compares JSON reports, and shows them as text, CSV or a page.
#pragma once

#include <string>
#include <vector>

namespace shunt::tools {

struct ReportOptions {
  std::vector<std::string> files;
  size_t most_rows = 0;
  bool separate = false;
  bool diff = false;
  bool csv = false;
  std::string html{};  // the page's path, or empty
};

// A bad file gets a message and does not stop the others. Returns the exit status.
int show_reports(const ReportOptions& options);

}  // namespace shunt::tools
