// Reading a JSON report back.
#pragma once

#include <string>

#include "policy/record/report.hpp"

namespace shunt::tools {

// Ignores keys that it does not know. Throws a `Failure` that names the file and the cause.
Report read_report(const std::string& path);

}  // namespace shunt::tools
