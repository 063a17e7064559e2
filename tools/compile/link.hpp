// How the compilers give a program libshunt.so.
#pragma once

#include "tools/compile/words.hpp"

namespace shunt::tools {

// Whether the command links something that can load it.
bool can_link_library(const std::vector<Argument>& arguments);

// `arguments` are those of `words`, with response files opened.
Words with_library(Words words, const std::vector<Argument>& arguments);

}  // namespace shunt::tools
