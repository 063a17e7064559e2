// A run as one HTML file that needs no network. Its text is in the other files of this folder.
#pragma once

#include "tools/report/merge.hpp"

namespace shunt::tools {

// Throws a `Failure` if the file cannot be written, or if that would destroy a report, such as one of
// `inputs`.
void write_page(const MergedRun& run, const std::string& path, const std::vector<std::string>& inputs);

}  // namespace shunt::tools
