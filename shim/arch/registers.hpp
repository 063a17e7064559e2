// What the C++ entry points know of the calling convention. The folders beside this hold the assembly.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>

namespace shunt {

// For integers and pointers. Each further one takes a word of the stack.
#ifdef __aarch64__
inline constexpr size_t argument_registers = 8;
inline constexpr bool packs_complex_float = false;
#else
inline constexpr size_t argument_registers = 6;
inline constexpr bool packs_complex_float = true;  // a function returns both parts in one register
#endif

// A call of any routine, as numbered.inc lays it out. The arguments on the stack follow it.
struct Passed {
  // What the routine returns.
  int64_t integer_value;
  std::array<double, 2> real_values;

  std::array<double, 2> reals;  // a float is in the first half
  std::array<void*, argument_registers> registers;
  std::array<void*, 2> links;
  const void* site;

  // Places count words from the beginning. `i` counts among the arguments of its kind.
  static constexpr size_t place_of_real(size_t i) { return offsetof(Passed, reals) / sizeof(void*) + i; }
  static constexpr size_t place_of_word(size_t i) {
    return i < argument_registers ? offsetof(Passed, registers) / sizeof(void*) + i
                                  : sizeof(Passed) / sizeof(void*) + i - argument_registers;
  }

  void*& at(size_t place) { return reinterpret_cast<void**>(this)[place]; }
  void*& word(size_t i) { return at(place_of_word(i)); }
};

extern "C" void shunt_call_with(void* function, Passed& passed, size_t stack_words);

// Passes on the reals and that many words, and keeps the function's value.
inline void call_with(void* function, Passed& passed, size_t words) {
  shunt_call_with(function, passed, words > argument_registers ? words - argument_registers : 0);
}

}  // namespace shunt
