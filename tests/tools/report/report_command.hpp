// Made-up reports, and what `shunt report` prints of them.
#pragma once

#include <sstream>

#include "backends/system/file.hpp"
#include "policy/record/report.hpp"
#include "tests/tools/command/shunt_command.hpp"

namespace shunt::test {

// Of its 10 s, 5 are linear algebra. Shunt saves 2 s by measurement and 0.5 s by estimate, and costs 0.1 s.
inline Report solver_report() {
  ReportRow product{"dgemm", "NT", {1000, 1000, 100}, false, false, 300, 3, {}};
  product.plans = {{"host", "", 1, 10, 0.2, "trial"}, {"blis", "inner", 2, 290, 2.8, "won"}};
  product.flops = 6e10;
  product.bytes = 3e9;
  product.host = {5, true};
  const ReportRow driver{
      "dsyev", "VL", {500, 500, 0}, false, false, 4, 2, {{"host", "", 1, 4, 2, "only-host"}}};
  ReportRow inner{"dgemv", "N", {512, 512, 0}, true, true, 90, 1, {{"native", "whole", 1, 90, 1, "model"}}};
  inner.parents = {{"dlatrd", 0.25}, {"dsytrd", 0.75}};
  inner.host = {1.5, false};
  return {.run = "7-1",
          .program = "solver",
          .pid = 7,
          .wall_seconds = 10,
          .rows = {product, driver, inner},
          .threads = 2,
          .host = "openblas",
          .version = "0.1.0",
          .policy = "auto",
          .cpu_seconds = 12,
          .own_seconds = 0.1,
          .machine = ReportMachine{"node1", "Some CPU", 80, 32},
          .libraries = {{"host", "/usr/lib/libblas.so.3", "OpenBLAS 0.3.21"}, {"native", "", "0.1.0"}}};
}

// The rows and notes of the first table with that word in its heading, with single blanks between words.
inline Words table_in(const Words& lines, const std::string& heading) {
  Words rows;
  size_t i = 1;
  while (i < lines.size() && (!lines[i - 1].empty() || lines[i].find(heading) == std::string::npos)) ++i;
  for (++i; i < lines.size() && !lines[i].empty(); ++i) {
    std::istringstream words(lines[i]);
    std::string& row = rows.emplace_back();
    for (std::string word; words >> word;) row += (row.empty() ? "" : " ") + word;
  }
  return rows;
}

class ReportCommand : public ShuntCommand {
 protected:
  void save(const std::string& name, const Report& content) const {
    write_file(folder / name, "");
    const File file(std::fopen((folder / name).c_str(), "w"));
    ASSERT_TRUE(file && write_json(content, file.get()));
  }

  // The lines that `shunt report` prints. It must succeed.
  Words report(const Words& arguments) const {
    const Outcome outcome = shunt(Words{"report"} + arguments);
    EXPECT_EQ(outcome.status, 0) << outcome;
    return lines_of(outcome.out);
  }
};

}  // namespace shunt::test
