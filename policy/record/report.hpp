// What a run's report holds, and its two written forms. docs/report-format.md describes the JSON.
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
  double seconds = 0;
  std::string why{};  // one of `reasons`, or empty if it is not known
};

// Where in the source a call was made, if the program was built with the compiler plugin.
struct SourceSite {
  std::string file;
  int line = 0;  // 0 if it is not known
  std::string function;
  std::string loop_operator;  // what a loop was recognised as; empty for a call that the program makes itself
};

// The recorded routine from inside which some of a nested row's calls came.
struct ParentUse {
  std::string routine;
  double seconds = 0;
};

// What a row's calls would have taken by the host.
struct HostTime {
  double seconds = 0;
  bool is_measured = false;  // the host was timed on such calls; otherwise it is the model's estimate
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
  double flops = 0;  // of all its calls; 0 if they are not known
  double bytes = 0;  // likewise, the size of their operands
  std::vector<ParentUse> parents{};
  std::optional<HostTime> host{};  // absent if the host ran them all, or nothing is known of its time
};

// An object of the program's, in which some stack has an address.
struct StackModule {
  std::string path;
  std::string build_id;  // in hexadecimal; empty if it has none
};

struct StackFrame {
  int module = -1;      // its place in `modules`, or -1 for code that belongs to no file
  uint64_t offset = 0;  // the return address, as the file's own symbols count it
};

// Sampled callers of one routine. Those of all stacks add up to the rows that are not nested.
struct CallStack {
  std::string routine;
  double seconds = 0;
  std::vector<StackFrame> frames;  // from the routine's caller outwards
};

struct LibraryUse {
  std::string role;  // "host", or a backend's name
  std::string path;  // empty for what is built into Shunt
  std::string version;
};

// The rates are nominal ones of a single core, in double precision and from main memory.
struct ReportMachine {
  std::string name;
  std::string processor;
  double gflops = 0;
  double gigabytes_per_second = 0;
};

// Reports of the first release have nothing past `retired`.
struct Report {
  std::string run;  // the same in all processes of one run on one machine
  std::string program;
  int64_t pid = 0;
  double wall_seconds = 0;
  std::vector<ReportRow> rows;
  int threads = 0;     // the most that Shunt could use; 0 if no call could have a plan
  std::string host{};  // its maker
  uint64_t checked_calls = 0;
  std::vector<std::string> retired{};  // such as "dgemm blis/rows/2"

  std::string version{};     // Shunt's
  std::string policy{};      // as SHUNT_POLICY would give it
  bool is_snapshot = false;  // the process was still running
  std::optional<int> rank{};
  std::optional<double> cpu_seconds{};
  std::optional<double> own_seconds{};  // starting, choosing, loading backends, dispatching and recording
  int calling_threads = 0;              // the most that had made calls and were alive at one time
  std::optional<double> busiest_thread_seconds{};  // the part of the rows' time that one of them spent
  std::optional<ReportMachine> machine{};
  std::vector<LibraryUse> libraries{};
  std::vector<StackModule> modules{};
  std::vector<CallStack> stacks{};
};

// One row a line, and never the whole document in memory. False if the file could not be written.
bool write_json(const Report& report, std::FILE* file);

// As tables show it, such as "openblas split-k x2".
std::string describe(const PlanUse& use);

inline constexpr size_t default_table_rows = 20;

// A summary and the `most_rows` costliest rows. Control characters in names are shown as '?'.
std::string format_table(const Report& report, size_t most_rows);

}  // namespace shunt
