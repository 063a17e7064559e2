#include <fmt/format.h>

#include <algorithm>

#include "policy/record/report.hpp"

namespace shunt {
namespace {

std::string printable(std::string text) {
  std::ranges::replace_if(
      text, [](unsigned char c) { return c < ' ' || c == 0x7f; }, '?');
  return text;
}

std::string counted(uint64_t count, const char* noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

std::string describe_plans(const ReportRow& row) {
  constexpr size_t most_plans = 3;
  std::vector<PlanUse> plans = row.plans;
  if (plans.size() == 1) return describe(plans.front());
  std::ranges::stable_sort(plans, std::greater{}, &PlanUse::calls);
  std::vector<std::string> parts;
  for (size_t i = 0; i < std::min(plans.size(), most_plans); ++i) {
    parts.push_back(fmt::format("{} ({})", describe(plans[i]), plans[i].calls));
  }
  if (plans.size() > most_plans) parts.push_back(fmt::format("{} more", plans.size() - most_plans));
  return fmt::format("{}", fmt::join(parts, ", "));
}

std::string describe_site(const ReportRow& row) {
  if (!row.site) return "-";
  return printable(row.site->file) + (row.site->line > 0 ? fmt::format(":{}", row.site->line) : "");
}

}  // namespace

std::string describe(const PlanUse& use) {
  std::string text = use.backend;
  if (!use.algorithm.empty() && use.algorithm != "whole") text += " " + use.algorithm;
  if (use.threads > 1) text += fmt::format(" x{}", use.threads);
  return printable(text);
}

std::string format_table(const Report& report, size_t most_rows) {
  std::vector<const ReportRow*> rows;
  uint64_t calls = 0;
  double seconds = 0;
  for (const ReportRow& row : report.rows) {
    rows.push_back(&row);
    calls += row.calls;
    if (!row.nested) seconds += row.seconds;
  }
  std::ranges::stable_sort(rows, std::greater{}, &ReportRow::seconds);
  const size_t hidden = rows.size() - std::min(rows.size(), most_rows);
  rows.resize(rows.size() - hidden);

  std::string table =
      fmt::format("Shunt: {} made {} in {}: {:.3f} s of linear algebra in {:.3f} s\n",
                  report.program.empty() ? "the program" : printable(report.program), counted(calls, "call"),
                  counted(report.rows.size(), "shape"), seconds, report.wall_seconds);
  const auto is_sparse = [](const ReportRow* row) { return row->nonzeros != not_sparse; };
  const bool has_sparse = std::ranges::any_of(rows, is_sparse);
  const size_t name_width = has_sparse ? 22 : 12;
  const auto nonzeros = [&](const auto& value) { return has_sparse ? fmt::format(" {:>10}", value) : ""; };
  // One long path must not push every row's plans aside.
  constexpr size_t most_site_width = 60;
  size_t site_width = 0;
  for (const ReportRow* row : rows) {
    if (row->site)
      site_width = std::clamp(describe_site(*row).size(), std::max<size_t>(site_width, 4), most_site_width);
  }
  const auto site = [&](const std::string& text) {
    return site_width > 0 ? fmt::format("  {:<{}}", text, site_width) : "";
  };
  constexpr std::string_view columns = "{:<{}} {:<5} {:>7} {:>7} {:>7}{} {:>10} {:>10}{}  {}\n";
  table += fmt::format(columns, "routine", name_width, "flags", "m", "n", "k", nonzeros("nonzeros"), "calls",
                       "seconds", site("site"), "plans");
  for (const ReportRow* row : rows) {
    const std::string name = (row->nested ? "> " : "") + printable(row->routine) + (row->merged ? " ~" : "");
    table += fmt::format(
        columns, name, name_width, row->flags.empty() ? "-" : printable(row->flags), row->shape.m,
        row->shape.n, row->shape.k, is_sparse(row) ? nonzeros(row->nonzeros) : nonzeros("-"), row->calls,
        fmt::format("{:.6f}", row->seconds), site(describe_site(*row)), describe_plans(*row));
  }
  if (hidden > 0) table += fmt::format("... and {}\n", counted(hidden, "cheaper row"));
  if (std::ranges::any_of(rows, &ReportRow::nested))
    table += "> called from inside another recorded routine\n";
  if (std::ranges::any_of(rows, &ReportRow::merged)) table += "~ rare shapes up to these sizes, merged\n";
  if (report.checked_calls > 0) {
    table += fmt::format("{} checked against the host; {}\n", counted(report.checked_calls, "call"),
                         report.retired.empty()
                             ? "all agreed"
                             : printable(fmt::format("retired: {}", fmt::join(report.retired, ", "))));
  }
  return table;
}

}  // namespace shunt
