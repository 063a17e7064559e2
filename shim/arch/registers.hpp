// What the C++ entry points know of the calling convention. The folders beside this hold the assembly.
#pragma once

#include <cstddef>

namespace shunt {

// For integers and pointers. Each further one takes a word of the stack.
#ifdef __aarch64__
inline constexpr size_t argument_registers = 8;
#else
inline constexpr size_t argument_registers = 6;
#endif

}  // namespace shunt
