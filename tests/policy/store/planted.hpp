// What another user has left in a folder.
#pragma once

#include <unistd.h>

#include <string>

namespace shunt::test {

// False unless this is root.
inline bool give_away(const std::string& path) { return lchown(path.c_str(), geteuid() + 4242, -1) == 0; }

}  // namespace shunt::test
