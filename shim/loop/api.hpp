// The engine's side of backends/loop/abi.hpp, as libshunt.so sees it.
#pragma once

#include "backends/loop/abi.hpp"

namespace shunt {

struct LoopApi {
  decltype(&shunt_loop_begin) begin;
  decltype(&shunt_loop_step) step;
  decltype(&shunt_loop_end) end;
};

// In the engine.
extern const LoopApi loop_api;

// In libshunt.so, once it has tried to open the engine.
void settle_loop_debt(bool is_open);

}  // namespace shunt
