// The benchmark's ratios as a picture.
#pragma once

#include <string>

#include "tools/bench/results.hpp"

namespace shunt::tools {

// An SVG file with a row for each shape, and in it a mark for each peer on a logarithmic scale.
std::string format_chart(const Results& results);

}  // namespace shunt::tools
