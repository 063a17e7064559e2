#include "policy/record/report_table.hpp"

#include <algorithm>

#include "policy/choose/reason.hpp"
#include "policy/record/figures.hpp"
#include "policy/record/verdict.hpp"

namespace shunt::display {
namespace {

struct RoutineSum {
  std::string routine;
  bool nested = false;
  uint64_t calls = 0;
  double seconds = 0;
  double flops = 0, seconds_with_flops = 0;
  std::optional<double> saved_seconds{};
  bool is_estimated = false;
  std::map<std::string, double> parents{};
};

std::vector<RoutineSum> sums_by_routine(const Report& report) {
  std::map<std::pair<std::string, bool>, RoutineSum> by_name;
  for (const ReportRow& row : report.rows) {
    RoutineSum& sum =
        by_name.try_emplace({row.routine, row.nested}, RoutineSum{row.routine, row.nested}).first->second;
    sum.calls = sum_of_counts(sum.calls, row.calls);
    sum.seconds += row.seconds;
    sum.flops += row.flops;
    if (row.flops > 0) sum.seconds_with_flops += row.seconds;
    if (row.host) {
      sum.saved_seconds = sum.saved_seconds.value_or(0) + row.host->seconds - row.seconds;
      sum.is_estimated = sum.is_estimated || !row.host->is_measured;
    }
    for (const ParentUse& parent : row.parents) sum.parents[parent.routine] += parent.seconds;
  }
  std::vector<RoutineSum> sums;
  sums.reserve(by_name.size());
  for (auto& [name, sum] : by_name) sums.push_back(std::move(sum));
  std::ranges::stable_sort(sums, std::greater{}, &RoutineSum::seconds);
  return sums;
}

std::string gflops_cell(double flops, double seconds) {
  return flops > 0 ? three_digits(ratio(flops / 1e9, seconds)) : "";
}

// The blank keeps the digits of a column in line.
const char* estimate_mark(bool is_estimated) { return is_estimated ? "*" : " "; }

// Such as "dgetrf > dgemm ~".
std::string name_cell(const ReportRow& row) {
  std::string name = (row.nested ? "> " : "") + row.routine + (row.merged ? " ~" : "");
  if (!row.nested || row.parents.empty()) return name;
  return std::ranges::max_element(row.parents, {}, &ParentUse::seconds)->routine +
         (row.parents.size() > 1 ? "+ " : " ") + name;
}

std::string site_cell(const ReportRow& row) {
  if (!row.site) return "";
  return row.site->file + (row.site->line > 0 ? ":" + std::to_string(row.site->line) : "");
}

std::vector<std::string> shape_cells(const ReportRow& row) {
  const std::string speed_up = row.host ? factor(ratio(row.host->seconds, row.seconds)) : "";
  return {name_cell(row),
          row.flags.empty() ? "-" : row.flags,
          std::to_string(row.shape.m),
          std::to_string(row.shape.n),
          std::to_string(row.shape.k),
          row.nonzeros == not_sparse ? "" : std::to_string(row.nonzeros),
          std::to_string(row.calls),
          decimal(row.seconds, 6),
          gflops_cell(row.flops, row.seconds),
          speed_up.empty() ? "" : speed_up + estimate_mark(!row.host->is_measured),
          site_cell(row)};
}

// Explains the marks and the reasons that are on show. The plans are the table's last column.
void add_legend(const std::vector<const ReportRow*>& rows, TextTable& table) {
  const auto add_if = [&](const auto& is_marked, const char* note) {
    if (std::ranges::any_of(rows, is_marked)) table.notes.emplace_back(note);
  };
  add_if(&ReportRow::nested, "> called from inside another recorded routine, whose time includes it");
  add_if([](const ReportRow* row) { return row->nested && row->parents.size() > 1; },
         "+ and from inside others");
  add_if(&ReportRow::merged, "~ rare shapes up to these sizes, merged");
  std::string meanings;
  for (const auto& [word, meaning] : reasons) {
    const std::string ending = std::string(word) + ")";
    if (std::ranges::none_of(table.rows,
                             [&](const auto& row) { return row.back().find(ending) != ending.npos; }))
      continue;
    meanings.append(meanings.empty() ? "Why a plan ran. " : " ").append(word).append(": ").append(meaning) +=
        '.';
  }
  if (!meanings.empty()) table.notes.push_back(meanings);
}

}  // namespace

std::vector<std::string> costliest_first(const std::map<std::string, double>& seconds) {
  std::vector<std::string> names;
  names.reserve(seconds.size());
  for (const auto& entry : seconds) names.push_back(entry.first);
  std::ranges::stable_sort(names, std::greater{}, [&](const std::string& name) { return seconds.at(name); });
  return names;
}

std::vector<std::string> plan_labels(const ReportRow& row) {
  std::vector<PlanUse> plans = row.plans;
  std::ranges::stable_sort(plans, std::greater{}, &PlanUse::calls);
  std::vector<std::string> labels;
  for (const PlanUse& use : plans) {
    std::string detail = plans.size() > 1 ? std::to_string(use.calls) : "";
    detail += (detail.empty() || use.why.empty() ? "" : ", ") + use.why;
    labels.push_back(describe(use) + (detail.empty() ? "" : " (" + detail + ")"));
  }
  return labels;
}

std::string opening(const std::string& headline, const std::vector<std::string>& verdict) {
  std::string text = without_controls(headline) + "\n";
  for (const std::string& sentence : verdict) text += wrapped(sentence, 2);
  return text;
}

TextTable table_by_shape(std::initializer_list<Column> more) {
  TextTable table{{{"routine"}, {"flags"}}};
  for (const char* name : {"m", "n", "k", "nonzeros", "calls"}) table.columns.push_back(numbers(name));
  table.columns.insert(table.columns.end(), more);
  return table;
}

TextTable routine_table(const Report& report, size_t most_rows) {
  TextTable table{{{"routine"},
                   numbers("calls"),
                   numbers("seconds"),
                   numbers("share"),
                   numbers("GFLOP/s"),
                   numbers("saved"),
                   {"inside"}}};
  std::vector<RoutineSum> sums = sums_by_routine(report);
  double algebra_seconds = 0;
  for (const RoutineSum& sum : sums) algebra_seconds += sum.nested ? 0 : sum.seconds;
  const bool has_estimates = std::ranges::any_of(sums, &RoutineSum::is_estimated);
  sums.resize(table.limit(sums.size(), most_rows, "cheaper routine"));
  for (const RoutineSum& sum : sums) {
    table.rows.push_back(
        {(sum.nested ? "> " : "") + sum.routine, std::to_string(sum.calls), decimal(sum.seconds, 6),
         percent(ratio(sum.seconds, algebra_seconds)), gflops_cell(sum.flops, sum.seconds_with_flops),
         sum.saved_seconds ? decimal(*sum.saved_seconds, 6) + estimate_mark(sum.is_estimated) : "",
         listed(costliest_first(sum.parents), most_rows == everything ? everything : line_width / 3)});
  }
  if (has_estimates) table.notes.emplace_back("* the host's time is estimated, wholly or in part");
  table.drop_empty_columns();
  return table;
}

TextTable shape_table(const Report& report, size_t most_rows) {
  TextTable table = table_by_shape({numbers("seconds"), numbers("GFLOP/s"), numbers("vs host"), {"site"}});
  std::vector<const ReportRow*> rows;
  rows.reserve(report.rows.size());
  for (const ReportRow& row : report.rows) rows.push_back(&row);
  std::ranges::stable_sort(rows, std::greater{}, &ReportRow::seconds);
  rows.resize(table.limit(rows.size(), most_rows, "cheaper row"));
  for (const ReportRow* row : rows) table.rows.push_back(shape_cells(*row));
  table.drop_empty_columns();

  const size_t room = most_rows == everything ? everything : line_width - std::min(line_width, table.width());
  table.columns.push_back({"plans"});
  for (size_t i = 0; i < rows.size(); ++i) table.rows[i].push_back(listed(plan_labels(*rows[i]), room));
  add_legend(rows, table);
  return table;
}

TextTable library_table(const Report& report) {
  TextTable table{{{"library"}, {"version"}, {"path"}}};
  for (const LibraryUse& library : report.libraries)
    table.rows.push_back({library.role, library.version, library.path.empty() ? "built in" : library.path});
  std::vector<std::string> facts;
  if (!report.version.empty()) facts.push_back("Shunt " + report.version);
  if (!report.policy.empty()) facts.push_back("policy " + report.policy);
  if (report.threads > 0) facts.push_back("up to " + counted(report.threads, "thread"));
  if (report.libraries.empty() && !report.host.empty()) facts.push_back("host " + report.host);
  if (report.machine && !report.machine->processor.empty())
    facts.push_back("on " + report.machine->processor);
  if (!facts.empty()) table.notes.push_back("Run with " + listed(facts) + ".");
  return table;
}

}  // namespace shunt::display

namespace shunt {

std::string describe(const PlanUse& use) {
  std::string text = use.backend;
  if (!use.algorithm.empty() && use.algorithm != "whole") text += " " + use.algorithm;
  if (use.threads > 1) text += " x" + std::to_string(use.threads);
  return display::without_controls(text);
}

std::string format_table(const Report& report, size_t most_rows) {
  using namespace display;
  const Totals totals(report);
  TextTable libraries = library_table(report);
  libraries.notes.emplace_back(
      "For call sites, set SHUNT_REPORT=run.json and then run `shunt report run.json`.");
  return opening(headline(report, totals), verdict(report, totals)) +
         routine_table(report, minor_rows(most_rows)).text() + shape_table(report, most_rows).text() +
         libraries.text();
}

}  // namespace shunt
