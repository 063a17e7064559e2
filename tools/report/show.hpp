// `shunt report`: prints JSON reports as tables.
#pragma once

#include <string>
#include <vector>

namespace shunt::tools {

// A bad file gets a message and does not stop the others. Returns the exit status.
int show_reports(const std::vector<std::string>& paths, size_t most_rows);

}  // namespace shunt::tools
