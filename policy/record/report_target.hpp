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
  void publish(Report report);

  bool writes_json() const { return !pattern_.empty(); }

  // Whether it is a file, which a later report can replace.
  bool takes_snapshots() const;

  // As `publish`, but says nothing unless SHUNT_LOG asks. Later reports of this process go to the same file.
  void store_snapshot(Report report);

 private:
  std::string path() const;
  void sign(Report& report) const;
  bool store(const Report& report);

  std::string pattern_;  // empty for stderr
  RunIdentity run_;
  int64_t first_pid_;
  std::string claimed_path_;
  int64_t claimant_ = 0;
};

}  // namespace shunt
