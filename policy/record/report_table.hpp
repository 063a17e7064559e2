// The tables below a report's verdict that need only its rows. `format_table` puts them together.
#pragma once

#include <map>

#include "policy/record/report.hpp"
#include "policy/record/text_table.hpp"

namespace shunt::display {

// Tables beside that of the shapes get half as many rows.
constexpr size_t minor_rows(size_t most_rows) {
  return most_rows == everything ? everything : (most_rows + 1) / 2;
}

// The names, the one with most seconds first.
std::vector<std::string> costliest_first(const std::map<std::string, double>& seconds);

// Such as "xsmm (4000, won)", the most used first. A lone plan has no count.
std::vector<std::string> plan_labels(const ReportRow& row);

// The headline, and the sentences of the verdict below it.
std::string opening(const std::string& headline, const std::vector<std::string>& verdict);

// An empty table with the columns of a shape and its calls, and then `more`.
TextTable table_by_shape(std::initializer_list<Column> more);

TextTable routine_table(const Report& report, size_t most_rows);
TextTable shape_table(const Report& report, size_t most_rows);
TextTable library_table(const Report& report);

}  // namespace shunt::display
