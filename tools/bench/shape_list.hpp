// Reading files of shapes.
#pragma once

#include <string>
#include <vector>

#include "backends/routine/call.hpp"

namespace shunt::tools {

// Throws a `Failure` that names the file, the line and the cause.
std::vector<Call> read_shape_list(const std::string& path);

}  // namespace shunt::tools
