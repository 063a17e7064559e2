// Reading files of shapes, and picking from them.
#pragma once

#include <string>
#include <vector>

#include "backends/routine/call.hpp"

namespace shunt::tools {

// Throws a `Failure` that names the file, the line and the cause.
std::vector<Call> read_shape_list(const std::string& path);

// Each of `patterns` is a list of routine names with commas, in which * and ? match. Each name must match.
void keep_routines(std::vector<Call>& shapes, const std::vector<std::string>& patterns);

}  // namespace shunt::tools
