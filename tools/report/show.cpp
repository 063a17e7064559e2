#include "tools/report/show.hpp"

#include "tools/command/failure.hpp"
#include "tools/report/read.hpp"

namespace shunt::tools {

int show_reports(const ReportOptions& options) {
  const std::vector<std::string>& paths = options.files;
  int status = 0;
  const char* gap = "";
  for (const std::string& path : paths) {
    try {
      const std::string table = format_table(read_report(path), options.most_rows);
      if (paths.size() > 1) fmt::print("{}{}:\n", gap, printable(path));
      fmt::print("{}", table);
      gap = "\n";
    } catch (const Failure& failure) {
      complain(failure.what());
      status = failure_status;
    }
  }
  return status;
}

}  // namespace shunt::tools
