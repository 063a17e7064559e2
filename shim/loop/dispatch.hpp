// The way of a call that stands for a program's own loop.
#pragma once

#include "backends/loop/abi.hpp"
#include "backends/routine/call.hpp"

namespace shunt::loop {

// False inside another call of Shunt's, and where a floating-point trap is enabled: the program then relies
// on the order of its own operations. If true, the thread has its state, and no deferred call is outstanding.
bool may_replace_loops() noexcept;

// Completes a valid call. The address of `source` stands for the loop, and `name` is its operator.
void dispatch(const Source& source, const char* name, const Call& call) noexcept;

}  // namespace shunt::loop
