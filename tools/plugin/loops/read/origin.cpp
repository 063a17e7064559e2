#include "tools/plugin/loops/read/origin.hpp"

#include "tools/plugin/pass/place.hpp"

namespace shunt::plugin::loops {
namespace {

// The call by which the user's function that holds `loop` came into the draft, if any.
const llvm::DILocation* call_of_holder(const llvm::Loop& loop) {
  const llvm::DILocation* at = loop.getStartLoc().get();
  while (at != nullptr && is_of_library(at->getScope()->getSubprogram())) at = at->getInlinedAt();
  return at != nullptr ? at->getInlinedAt() : nullptr;
}

}  // namespace

bool is_of_library(const llvm::DISubprogram* function) {
  return function != nullptr &&
         (function->getName().starts_with("_FortranA") ||
          (function->getFile() != nullptr && is_system_header(path_of(*function->getFile()))));
}

bool is_inlined(const llvm::Loop& loop) { return call_of_holder(loop) != nullptr; }

llvm::DebugLoc beside(const llvm::Loop& loop, llvm::DebugLoc location) {
  const llvm::DILocation* call = call_of_holder(loop);
  while (location && location.getInlinedAt() != nullptr && location.getInlinedAt() != call)
    location = location.getInlinedAt();
  return location;
}

}  // namespace shunt::plugin::loops
