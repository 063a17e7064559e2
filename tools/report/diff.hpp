// Two runs side by side: their totals, routines and shapes, the largest changes first.
#pragma once

#include "tools/report/merge.hpp"

namespace shunt::tools {

struct NamedRun {
  std::string name;  // as the user gave it
  MergedRun run;
};

std::string format_diff(const NamedRun& a, const NamedRun& b, size_t most_rows);

std::string format_diff_csv(const MergedRun& a, const MergedRun& b);

}  // namespace shunt::tools
