// What a run's report holds, and its two written forms. docs/reports.md describes the JSON.
#pragma once

#include <cstdint>
#include <cstdio>
#include <optional>
#include <string>
#include <vector>

#include "backends/routine/call.hpp"

namespace shunt {

inline constexpr int report_format = 1;

// In place of the non-zeros, for a dense routine.
inline constexpr int64_t not_sparse = -1;

struct PlanUse {
  std::string backend;
  std::string algorithm;  // empty for the host
  int threads = 1;
  uint64_t calls = 0;
};

// Where in the source a call was made, if the program was built with the compiler plugin.
struct SourceSite {
  std::string file;
  int line = 0;  // 0 if it is not known
  std::string function;
  std::string loop_operator;  // what a loop was recognised as; empty for a call that the program makes itself
};

struct ReportRow {
  std::string routine;
  std::string flags;
  Shape shape;
  bool nested = false;
  bool merged = false;  // stands for many rare shapes; its sizes are their upper bounds, or 0
  uint64_t calls = 0;
  double seconds = 0;
  std::vector<PlanUse> plans;
  int64_t nonzeros = not_sparse;  // the entries that a sparse matrix stores
  std::optional<SourceSite> site{};
  double flops = 0;  // of all its calls, if it has a site and exact sizes
};

struct Report {
  std::string run;  // the same in all processes of one run
  std::string program;
  int64_t pid = 0;
  double wall_seconds = 0;
  std::vector<ReportRow> rows;
  int threads = 0;     // the most that Shunt could use; 0 if no call could have a plan
  std::string host{};  // its maker
  uint64_t checked_calls = 0;
  std::vector<std::string> retired{};  // such as "dgemm blis/rows/2"
};

// One row a line, and never the whole document in memory. False if the file could not be written.
bool write_json(const Report& report, std::FILE* file);

// As tables show it, such as "openblas split-k x2".
std::string describe(const PlanUse& use);

inline constexpr size_t default_table_rows = 20;

// A summary and the `most_rows` costliest rows. Control characters in names are shown as '?'.
std::string format_table(const Report& report, size_t most_rows);

}  // namespace shunt
