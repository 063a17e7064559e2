// The timed loop: direct calls of a Fortran routine with arguments that were built beforehand.
#pragma once

#include <cstddef>
#include <cstdint>

#include "backends/routine/call.hpp"

namespace shunt::tools {

// An address, or a hidden string length.
using Word = uintptr_t;

// Makes `calls` calls, and moves `stride` words on in `arguments` after each. A function's value goes to
// `result`, an index as int32_t.
using CallLoop = void (*)(void* function, const Word* arguments, size_t stride, size_t calls, void* result);

CallLoop call_loop_for(const Routine& routine, size_t argument_count);

}  // namespace shunt::tools
