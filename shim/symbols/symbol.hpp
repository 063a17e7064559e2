// The names under which programs call a recorded routine.
#pragma once

#include <array>
#include <cstdio>

#include "backends/routine/table.hpp"
#include "shim/symbols/naming.hpp"

namespace shunt {

enum class Abi : uint8_t { fortran, cblas };

// What becomes of the calls that a host makes inside a routine.
enum class Inside : uint8_t {
  planned,
  settled,    // planned without trials, so that equal input gives equal bits
  kept,       // recorded, and left to the host unless they are stages
  forwarded,  // unrecorded too: what happens inside a BLAS routine is the host's own business
};

constexpr bool has_entry(const Routine& routine, Abi abi) {
  return abi == Abi::fortran || routine.operation->level != Level::lapack;
}

constexpr bool is_complex_dot(const Routine& routine) {
  return routine.operation->returns == Returns::element && is_complex(routine.precision);
}

// One exported name of a recorded routine.
struct Symbol {
  const char* routine;  // the plain name, such as "dgemm"
  uint16_t id;  // the routines of the table in each ABI come first, then those that are only forwarded
  Abi abi = Abi::fortran;
  Inside inside = Inside::planned;
  bool sub = false;  // CBLAS returns a complex value through a last argument, under a longer name
  Naming naming = Naming::plain;

  SymbolName name() const {
    SymbolName text{};
    std::snprintf(text.data(), text.size(),
                  abi == Abi::fortran ? "%s_"
                  : sub               ? "cblas_%s_sub"
                                      : "cblas_%s",
                  routine);
    return is_renamed(naming) ? renamed(text.data(), naming) : text;
  }
};

constexpr Symbol symbol_of(const Routine& routine, Abi abi, Naming naming = Naming::plain) {
  return {.routine = routine.name.data(),
          .id = static_cast<uint16_t>(2 * routine.index + static_cast<int>(abi)),
          .abi = abi,
          .inside = routine.operation->level != Level::lapack        ? Inside::forwarded
                    : routine.operation->freedom == Freedom::settled ? Inside::settled
                                                                     : Inside::planned,
          .sub = abi == Abi::cblas && is_complex_dot(routine),
          .naming = naming};
}

// MKL's batches: in groups, and strided.
inline constexpr std::array<std::array<const char*, 4>, 2> batch_routines{
    {{"sgemm_batch", "dgemm_batch", "cgemm_batch", "zgemm_batch"},
     {"sgemm_batch_strided", "dgemm_batch_strided", "cgemm_batch_strided", "zgemm_batch_strided"}}};

inline constexpr size_t first_forwarded_id = 2 * routine_count;
inline constexpr int symbol_id_bits = 12;

// A line of forwarded.txt as the engine holds it. It has no pointer, so loading relocates nothing.
struct ForwardedRoutine {
  static constexpr uint8_t absent = 0xff;

  uint16_t id;
  uint8_t words;                 // arguments, hidden string lengths included
  std::array<uint8_t, 4> flags;  // these are positions among the arguments
  uint8_t m, n, k, lwork;
  uint8_t stage;  // its place in `stages`
  Inside inside;
  std::array<char, 23> name;
};

}  // namespace shunt
