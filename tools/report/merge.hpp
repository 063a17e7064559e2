// The reports of several processes as one.
#pragma once

#include <tuple>

#include "policy/record/verdict.hpp"
#include "tools/report/sources.hpp"

namespace shunt::tools {

struct ProcessSummary {
  std::string file, run, program, machine;
  int64_t pid = 0;
  std::optional<int> rank;
  display::Totals totals;
  std::filesystem::file_time_type written;
};

struct MergedRun {
  Report report;  // its rows, libraries and stacks; the times of the whole are in `totals`
  display::Totals totals;
  std::vector<ProcessSummary> processes;    // by rank, then by machine and process id
  std::filesystem::file_time_type written;  // of the oldest file
};

// There must be at least one.
MergedRun merge_reports(std::vector<ReportSource> sources);

// What tells one shape from another, wherever it was called.
using ShapeIdentity = std::tuple<std::string, std::string, int64_t, int64_t, int64_t, int64_t, bool, bool>;
ShapeIdentity identity_of(const ReportRow& row);

// Adds the calls of `more`. The host's time stays measured only if all of it is.
void absorb(ReportRow& sum, const ReportRow& more);

}  // namespace shunt::tools
