// One BLAS or LAPACK call in canonical form: column-major, 64-bit sizes, upper-case flags.
#pragma once

#include <complex>
#include <cstdint>
#include <string_view>

namespace shunt {

struct Operation;

enum class Precision : uint8_t { s, d, c, z };

constexpr bool is_complex(Precision p) { return p == Precision::c || p == Precision::z; }
constexpr bool is_single(Precision p) { return p == Precision::s || p == Precision::c; }
constexpr int64_t element_bytes(Precision p) { return (is_single(p) ? 4 : 8) * (is_complex(p) ? 2 : 1); }

// Calls `function` with a zero of the precision's element type.
template <class Function>
constexpr decltype(auto) with_element_type(Precision p, Function&& function) {
  switch (p) {
    case Precision::s: return function(float{});
    case Precision::d: return function(double{});
    case Precision::c: return function(std::complex<float>{});
    default: return function(std::complex<double>{});
  }
}

// An operation in one precision, such as dgemm. All of them are in `routines` (table.hpp).
struct Routine {
  const Operation* operation = nullptr;
  std::string_view name;
  Precision precision = Precision::s;
  uint16_t index = 0;
};

// A matrix with its leading dimension, or a vector with its increment. `data` is the program's own pointer:
// with a negative increment, the first element is the last in memory.
struct Operand {
  void* data = nullptr;
  int64_t ld = 0;
};

struct Workspace {
  void* data = nullptr;
  int64_t size = 0;  // in elements; -1 asks for the best size
};

// What only LAPACK routines take. Plans run for 32-bit callers alone, so the integer arrays are 32-bit.
struct LapackArguments {
  void* pivots = nullptr;
  void* values = nullptr;  // tau, or the eigenvalues
  Workspace work{}, rwork{}, iwork{};
  void* info = nullptr;
};

// Fields carry the reference's names, and those that a routine lacks stay zero.
struct Call {
  const Routine* routine = nullptr;
  char side = 0, uplo = 0, trans_a = 0, trans_b = 0, diag = 0, job = 0;
  // A row-major complex call that has no column-major form without conjugating an operand. No plan takes it.
  bool conjugated = false;
  int64_t m = 0, n = 0;
  int64_t k = 0;  // also the lower bandwidth, and LAPACK's nrhs
  int64_t ku = 0;
  const void* alpha = nullptr;
  const void* beta = nullptr;
  Operand a{}, b{}, c{};
  void* result = nullptr;  // where a function's value goes
  LapackArguments* lapack = nullptr;

  // No routine has both a vector x and a matrix B, or both y and C.
  constexpr Operand& x() { return b; }
  constexpr Operand& y() { return c; }
  constexpr const Operand& x() const { return b; }
  constexpr const Operand& y() const { return c; }

  constexpr const Operation& operation() const { return *routine->operation; }
  constexpr Precision precision() const { return routine->precision; }
  constexpr bool is(const Operation& other) const { return routine->operation == &other; }
};

// The sizes by which reports and shape lists name a call. An unused one is 0.
struct Shape {
  int64_t m = 0, n = 0, k = 0;
  bool operator==(const Shape&) const = default;
};

}  // namespace shunt
