// Turns addresses in this process into places in files, which mean the same after it has ended.
#pragma once

#include <link.h>

#include "policy/record/report.hpp"

namespace shunt {

// It takes none of the loader's locks. For one thread at a time.
class ModuleTable {
 public:
  // While the address's object is loaded.
  StackFrame frame_at(const void* address);

  std::vector<StackModule> modules() const;

 private:
  // An object that is unloaded can leave its place to another.
  struct Known {
    const link_map* object;
    std::string name;
    StackModule module;
  };
  std::vector<Known> known_;
};

}  // namespace shunt
