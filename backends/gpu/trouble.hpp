// A failed `Status` as an exception. The engine and the module each catch their own.
#pragma once

#include <cstdio>
#include <new>

#include "backends/gpu/device.hpp"

namespace shunt::gpu {

inline Status failure(Fault fault, const char* subject, const char* problem) {
  Status status{fault};
  std::snprintf(status.cause.data(), status.cause.size(), "%s: %s", subject, problem);
  return status;
}

inline bool failed(const Status& status) { return status.fault != Fault::none; }

struct Trouble {
  Status status;
};

inline void check(const Status& status) {
  if (failed(status)) throw Trouble{status};
}

template <class Work>
Status attempt(Work work) noexcept {
  try {
    work();
    return {};
  } catch (const Trouble& trouble) {
    return trouble.status;
  } catch (const std::exception& error) {
    return failure(Fault::other, "on the host", error.what());
  }
}

}  // namespace shunt::gpu
