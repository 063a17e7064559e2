// One dlmopen namespace for all the libraries that Shunt loads for itself. They cannot call back into the
// shim, share state with the program's copy, or claim a library name, and their environment asks for one
// thread.
#pragma once

#include <string>
#include <vector>

namespace shunt {

struct Opened {
  void* handle = nullptr;
  std::string problem;  // when there is no handle
};

// Opens the files as one group, for good.
Opened open_private(const std::vector<std::string>& paths);

void prepare_thread_for_private_space();

// Needed on each thread before it runs code of the namespace.
inline void enter_private_space() {
  [[gnu::tls_model("initial-exec")]] static thread_local bool prepared = false;
  if (prepared) return;
  prepare_thread_for_private_space();
  prepared = true;
}

}  // namespace shunt
