// How evenly the processes of a run share its linear algebra.
#pragma once

#include "policy/record/text_table.hpp"
#include "tools/report/merge.hpp"

namespace shunt::tools {

// "rank 3", "process 4711", or its file.
std::string process_name(const ProcessSummary& process);

// The verdict of the whole run, which for several processes ends with their imbalance.
std::vector<std::string> verdict_of_run(const MergedRun& run);

// Those with most linear algebra first. Empty for one process.
display::TextTable process_table(const MergedRun& run, size_t most_rows);

}  // namespace shunt::tools
