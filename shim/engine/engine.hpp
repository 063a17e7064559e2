// What a front and the engine know of each other. Both come from one build.
#pragma once

#include "shim/host/lookup.hpp"
#include "shim/sparse/api.hpp"

namespace shunt {

struct LoopApi;

struct Engine {
  // Where calls of an exported name go from now on. `site` has made the first.
  void* (*target)(const char* name, const void* site) noexcept;
  // At the exit, while the hosts are still whole.
  void (*before_destructors)() noexcept;
  // Writes the report, if one was asked for. Only the first call does.
  void (*finish)() noexcept;
  // As for pthread_atfork.
  void (*before_fork)();
  void (*in_parent)();
  void (*in_child)();
  shunt_status (*set_policy)(const char* policy) noexcept;
  shunt_status (*set_threads)(int threads) noexcept;
  shunt_status (*defer_begin)() noexcept;
  shunt_status (*defer_end)() noexcept;
  bool (*begin_region_if_useful)(const void* site) noexcept;
  const SparseApi* sparse;
  const LoopApi* loops;
};

// In a front: opens the engine if need be. Null if that fails.
const Engine* engine();

// The engine's only export. Null if it could not start. The front was loaded at `loaded_ns`, and began to
// open the engine at `asked_ns`.
using Attach = const Engine* (*)(const Front* front, int64_t loaded_ns, int64_t asked_ns) noexcept;
inline constexpr const char* attach_symbol = "shunt_attach_1";

}  // namespace shunt
