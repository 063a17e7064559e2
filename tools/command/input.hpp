// Reading a text file that the user named.
#pragma once

#include <string>

namespace shunt::tools {

// The whole file or pipe, without a UTF-8 byte order mark. Throws a `Failure` that names the file.
std::string read_text(const std::string& path, size_t most_mebibytes);

}  // namespace shunt::tools
