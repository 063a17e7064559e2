#include "tools/report/csv.hpp"

#include <fmt/format.h>

#include "backends/system/text.hpp"
#include "policy/record/figures.hpp"
#include "policy/record/report_table.hpp"

namespace shunt::tools {

CsvRecord& CsvRecord::verbatim(std::string_view field) {
  fields_.append(",").append(field);
  return *this;
}

CsvRecord& CsvRecord::text(std::string_view name) {
  const bool is_formula = trimmed(name).find_first_of("=+-@") == 0 || name.find_first_of("\t\r\n") == 0;
  std::string field = is_formula ? "'" : "";
  for (const char c : name) {
    const bool is_control = (static_cast<unsigned char>(c) < ' ' && !is_blank(c)) || c == 0x7f;
    field.append(c == '"' ? 2 : 1, is_control ? '?' : c);
  }
  // Some spreadsheets also part fields at a semicolon or a tab.
  return verbatim(field.find_first_of(",;\"\t\r\n") == std::string::npos ? field : '"' + field + '"');
}

CsvRecord& CsvRecord::number(std::optional<double> value) {
  return verbatim(value ? fmt::format("{:.15g}", *value) : "");
}

CsvRecord& CsvRecord::shape(const ReportRow& row) {
  text(row.routine).text(row.flags);
  for (const int64_t size : {row.shape.m, row.shape.n, row.shape.k}) verbatim(std::to_string(size));
  verbatim(row.nonzeros == not_sparse ? "" : std::to_string(row.nonzeros));
  return truth(row.nested).truth(row.merged);
}

std::string format_csv(const Report& report) {
  std::string csv = fmt::format(
      "{},calls,seconds,flops,bytes,gflops,host_seconds,host_measured,parents,plans,file,line,function,"
      "operator\r\n",
      shape_header);
  const auto if_known = [](double amount) { return amount > 0 ? std::optional(amount) : std::nullopt; };
  for (const ReportRow& row : report.rows) {
    CsvRecord record;
    record.shape(row).verbatim(std::to_string(row.calls)).number(row.seconds);
    record.number(if_known(row.flops)).number(if_known(row.bytes));
    record.number(if_known(display::ratio(row.flops / 1e9, row.seconds).value_or(0)));
    if (row.host) {
      record.number(row.host->seconds).truth(row.host->is_measured);
    } else {
      record.text("").text("");
    }
    std::map<std::string, double> parents;
    for (const ParentUse& parent : row.parents) parents[parent.routine] = parent.seconds;
    record.text(display::listed(display::costliest_first(parents)))
        .text(display::listed(display::plan_labels(row)));
    const SourceSite site = row.site.value_or(SourceSite{});
    csv += record.text(site.file)
               .number(if_known(site.line))
               .text(site.function)
               .text(site.loop_operator)
               .line();
  }
  return csv;
}

}  // namespace shunt::tools
