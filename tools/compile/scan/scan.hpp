// `shunt scan`: what the plugin finds in source files. It changes nothing.
#pragma once

#include "tools/compile/words.hpp"

namespace shunt::tools {

struct ScanOptions {
  Words paths;  // sources, compile_commands.json files, and folders that hold one
  Words flags;
  bool as_json = false;
  int jobs = 1;
};

int scan(const ScanOptions& options);

}  // namespace shunt::tools
