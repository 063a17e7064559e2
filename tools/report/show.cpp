#include "tools/report/show.hpp"

#include "policy/record/report_table.hpp"
#include "tools/command/failure.hpp"
#include "tools/report/balance.hpp"
#include "tools/report/csv.hpp"
#include "tools/report/diff.hpp"
#include "tools/report/page/page.hpp"
#include "tools/report/sites/call_sites.hpp"

namespace shunt::tools {
namespace {

std::string format_run(const MergedRun& run, size_t most_rows) {
  using namespace display;
  const size_t fewer = minor_rows(most_rows);
  return opening(headline(run.report, run.totals), verdict_of_run(run)) + process_table(run, fewer).text() +
         routine_table(run.report, fewer).text() + shape_table(run.report, most_rows).text() +
         call_site_table(run, fewer).text() + library_table(run.report).text();
}

void show_each(ReportSources& sources, size_t most_rows) {
  const char* gap = "";
  for (ReportSource& source : sources.good) {
    if (sources.paths.size() > 1) fmt::print("{}{}:\n", gap, printable(source.path));
    fmt::print("{}", format_run(merge_reports({std::move(source)}), most_rows));
    gap = "\n";
  }
}

int show_diff(const ReportOptions& options) {
  if (options.files.size() != 2)
    throw UsageError("--diff takes two runs, each a file or a folder, and not {}", options.files.size());
  ReportSources first = read_sources({options.files[0]});
  ReportSources second = read_sources({options.files[1]});
  if (first.good.empty() || second.good.empty()) return failure_status;
  const NamedRun a{options.files[0], merge_reports(std::move(first.good))};
  const NamedRun b{options.files[1], merge_reports(std::move(second.good))};
  fmt::print("{}", options.csv ? format_diff_csv(a.run, b.run) : format_diff(a, b, options.most_rows));
  return first.has_failed || second.has_failed ? failure_status : 0;
}

}  // namespace

int show_reports(const ReportOptions& options) {
  if (options.diff) return show_diff(options);
  ReportSources sources = read_sources(options.files);
  if (sources.good.empty()) return failure_status;
  if (options.separate) {
    show_each(sources, options.most_rows);
  } else if (const MergedRun run = merge_reports(std::move(sources.good)); !options.html.empty()) {
    write_page(run, options.html, sources.paths);
  } else {
    fmt::print("{}", options.csv ? format_csv(run.report) : format_run(run, options.most_rows));
  }
  return sources.has_failed ? failure_status : 0;
}

}  // namespace shunt::tools
