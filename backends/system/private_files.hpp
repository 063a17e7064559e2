// The files of an installed tree that only Shunt opens: lib/shunt/private.
#pragma once

#include <string>

namespace shunt {

// The path of one, for the engine, the command or a test, wherever the tree has been moved.
std::string private_file(const std::string& name);

}  // namespace shunt
