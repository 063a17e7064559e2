// Parsed once and put before the sources of the tools, to save time. Files still include what they use.
#include <fmt/format.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <random>
#include <set>
#include <sstream>

#include "tools/setup/precompiled.hpp"
