// A run's sampled stacks, summed by the line that each is charged to.
#pragma once

#include "policy/record/text_table.hpp"
#include "tools/report/merge.hpp"

namespace shunt::tools {

// The costliest first, with notes on the files that could not give lines.
display::TextTable call_site_table(const MergedRun& run, size_t most_rows);

}  // namespace shunt::tools
