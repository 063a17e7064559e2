// What the BLAS libraries that programs would call say of themselves. Each is loaded in a process apart.
#pragma once

#include <string>
#include <vector>

namespace shunt::tools {

struct HostFacts {
  std::string problem;  // if there is one, the rest is unknown
  std::string path{}, version{};
  int integer_bits = 0;  // 0 if it is unknown
  int threads = 0;       // its own count, where the engine reads one
  bool is_shunt = false;

  std::string description() const;
};

// `files` are opened as one group. `routine` is one of the first's, and shows how its names are dressed.
HostFacts probe_host(const std::vector<std::string>& files, const std::string& routine = "dgemm_");

struct DropInHosts {
  HostFacts blas, lapack;
  std::vector<std::string> complaints{};  // Shunt's, of SHUNT_HOST and SHUNT_POLICY
};

// Makes a call of each kind through this installation's drop-ins, and sees where it goes.
DropInHosts probe_drop_in();

}  // namespace shunt::tools
