// The engine's side of backends/loop/abi.hpp, as libshunt.so sees it.
#pragma once

#include "backends/loop/abi.hpp"
#include "backends/routine/call.hpp"
#include "backends/system/kept_errno.hpp"

namespace shunt {

struct LoopApi {
  decltype(&shunt_loop_begin) begin;
  decltype(&shunt_loop_step) step;
  decltype(&shunt_loop_end) end;
  // C = A B by gemm or gemv, where C is new memory. False if it declines.
  bool (*multiply)(const loop::Source& source, Precision precision, const char* routine,
                   const std::array<const loop::View*, 3>& views, double flops) noexcept;
  void (*probe)(const loop::Source* source, const void* return_address) noexcept;
};

// In the engine.
extern const LoopApi loop_api;

}  // namespace shunt
