// What `shunt run` says when it intercepts nothing. It looks only at the program's own file.
#pragma once

#include <string>

namespace shunt::tools {

// If that is certain before the program starts. Otherwise empty.
std::string foreseen_silence(const std::string& program);

// Once it has ended without a call.
std::string explained_silence(const std::string& program);

}  // namespace shunt::tools
