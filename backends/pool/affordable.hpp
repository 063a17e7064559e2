// What the pool's workers take of the allowance under a memory cap.
#pragma once

#include <algorithm>
#include <climits>

#include "backends/pool/worker.hpp"
#include "backends/system/allowance.hpp"

namespace shunt {

inline constexpr size_t worker_bytes = worker_stack_bytes + thread_heap_bytes;

// With the caller's own.
inline int affordable_threads() {
  return static_cast<int>(std::min<size_t>(1 + allowance_bytes() / worker_bytes, INT_MAX));
}

}  // namespace shunt
