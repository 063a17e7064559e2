#include "shim/host/wide_stand_in.hpp"

#include <atomic>

#include "backends/library/private_space.hpp"
#include "backends/machine/asked_threads.hpp"
#include "backends/system/loader.hpp"
#include "shim/host/precautions.hpp"

namespace shunt {

namespace {

struct StandIn {
  void* library;
  Host host;
};

// It has the plain names. In the program's namespace, its inner calls could reach a 32-bit library.
const StandIn* open_stand_in() {
  constexpr size_t openblas_buffer_bytes = 132 << 20;
  for (const char* path : {SHUNT_SYSTEM_LIBDIR "/openblas64-pthread/libopenblas64.so.0",
                           SHUNT_SYSTEM_LIBDIR "/openblas64-openmp/libopenblas64.so.0",
                           SHUNT_SYSTEM_LIBDIR "/lapack64/liblapack64.so.3"}) {
    if (problem_with_library(path) != nullptr) continue;
    const Opened opened = open_private({path}, openblas_buffer_bytes);
    Precautions* precautions = opened.handle != nullptr ? precautions_behind(opened.door) : nullptr;
    if (precautions == nullptr) continue;
    return new StandIn{opened.handle,
                       {.asked_threads = threads_asked_by_environment(),
                        .is_serial = true,
                        .is_wide = true,
                        .precautions = precautions}};
  }
  return nullptr;
}

}  // namespace

// Takes no lock, since a constructor may call: threads that come at once each open the same library.
Binding wide_stand_in(const char* name) noexcept try {
  static constinit std::atomic<const StandIn*> opened{nullptr};
  static constinit std::atomic<bool> was_tried{false};
  if (!was_tried) {
    if (const StandIn* fresh = open_stand_in()) opened = fresh;
    was_tried = true;
  }
  const StandIn* stand_in = opened;
  return stand_in != nullptr ? Binding{symbol_from(stand_in->library, name), &stand_in->host} : Binding{};
} catch (const std::exception&) {
  return {};
}

}  // namespace shunt
