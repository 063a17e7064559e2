// Where SHUNT_REPORT sends a process's report.
#pragma once

#include <string>

#include "policy/record/report.hpp"
#include "policy/record/run_identity.hpp"

namespace shunt {

class ReportTarget {
 public:
  // A relative path is taken from the present working folder.
  explicit ReportTarget(const std::string& setting);

  // Fills in who made the report, and writes it. If the file cannot be written, says why, and prints the
  // table.
  void publish(Report report) const;

 private:
  std::string path() const;
  bool store(const Report& report, const std::string& path) const;

  std::string pattern_;  // empty for stderr
  std::string folder_;
  RunIdentity run_;
  int64_t first_pid_;
};

}  // namespace shunt
