// Libraries that say "decoy" on stderr if they are loaded.
#pragma once

#include "tests/shim/black_box.hpp"

namespace shunt::test {

// Under each name that Shunt looks for, in `folder` and where it would look below a root.
inline void plant_decoys(const std::string& folder) {
  const std::string decoy = read_file(fixture("libdecoy.so"));
  for (const char* below : {"/", "/lib/", "/lib64/", "/private/", "/shunt/private/"}) {
    for (const char* name :
         {"libopenblas.so.0", "libopenblasp.so.0", "libflexiblas.so.3", "libblis.so.4", "libmkl_gf_lp64.so.2",
          "libmkl_sequential.so.2", "libmkl_core.so.2", "libhwloc.so.15", "libunwind.so.8", "libcuda.so.1",
          "libcublas.so.12", "libcublas.so.13", "engine.so", "bridge.so", "spare.so", "tbb.so", "cublas.so"})
      write_file(std::string(folder).append(below).append(name), decoy);
  }
}

}  // namespace shunt::test
