// What the functions of backends/loop/abi.hpp share in libshunt.so. Including this first exports them.
#pragma once

#pragma GCC visibility push(default)
#include "backends/loop/abi.hpp"
#pragma GCC visibility pop

#include "shim/loop/api.hpp"

namespace shunt {

// As generated code does: takes a saving off the debt, unless it is enough to pay for the engine.
bool has_paid_debt(double saved_ns);

// Null if the engine cannot be opened.
const LoopApi* open_loops();

// Once the front has tried to open the engine.
void settle_loop_debt(bool is_open);

}  // namespace shunt
