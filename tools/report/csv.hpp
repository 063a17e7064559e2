// A report's rows as RFC 4180 text, for spreadsheets and scripts.
#pragma once

#include "policy/record/report.hpp"

namespace shunt::tools {

// One record, field by field.
class CsvRecord {
 public:
  // A name that a spreadsheet would take for a formula gets an apostrophe in front.
  CsvRecord& text(std::string_view name);
  CsvRecord& number(std::optional<double> value);
  CsvRecord& truth(bool value) { return verbatim(value ? "true" : "false"); }
  CsvRecord& verbatim(std::string_view field);

  // The fields of `shape_header`.
  CsvRecord& shape(const ReportRow& row);

  std::string line() const { return fields_.substr(1) + "\r\n"; }

 private:
  std::string fields_;  // each after a comma
};

inline constexpr std::string_view shape_header = "routine,flags,m,n,k,nonzeros,nested,merged";

std::string format_csv(const Report& report);

}  // namespace shunt::tools
