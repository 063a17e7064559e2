// Paths as people type them in a setting.
#pragma once

#include <string>
#include <string_view>

namespace shunt {

// With the home folder for a leading `~`, which a shell leaves alone inside a word. A relative path starts
// from the present working folder, since the program may change that later.
std::string absolute_path(std::string_view typed);

// The same for a value of SHUNT_REPORT, in which the folder's percent signs have to be doubled.
std::string absolute_report_path(std::string_view typed);

// The value of SHUNT_REPORT that names exactly this file.
std::string literal_report_path(std::string_view path);

}  // namespace shunt
