// The environment of a program that runs under Shunt.
#pragma once

#include <map>
#include <string>

namespace shunt::tools {

// Variables to set, over those that this process inherited.
using Environment = std::map<std::string, std::string>;

// Empty if it is not set.
std::string inherited(const char* name);

void export_variables(const Environment& environment);

// The SHUNT_ variables from `flags`, else inherited, with their paths absolute: the program may chdir.
Environment shunt_settings(const Environment& flags);

// The loader's variables that preload this installation's libshunt.so.
Environment shunt_preload();

}  // namespace shunt::tools
