// The backends of this build, by name.
#pragma once

#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "backends/backend.hpp"
#include "backends/gpu/options.hpp"

namespace shunt {

struct BackendRequest {
  std::string name;
  std::string path;     // empty: look in the usual places
  bool wanted = false;  // named by the user
  GpuOptions gpu{};
  // The process's candidates, for a backend that shares work with them. The list may still be growing.
  const std::vector<Backend*>* peers = nullptr;
};

// In order of preference, where plans tie.
std::vector<std::string_view> backend_names();

// Finds the backend's files and loads nothing. One that cannot be found comes back already left out.
// The name is one of those above.
std::unique_ptr<Backend> make_backend(const BackendRequest& request);

}  // namespace shunt
