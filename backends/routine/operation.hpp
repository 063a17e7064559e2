// How the routine table describes an operation. Entry points, checks and backend calls are derived from it.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>

#include "backends/routine/call.hpp"

namespace shunt {

// The role of one argument. It names the field of `Call` that holds it.
// clang-format off
enum class Arg : uint8_t {
  side, uplo, trans_a, trans_b, diag, job,
  m, n, k, ku,
  lda, ldb, ldc,
  incx, incy,
  lwork, lrwork, liwork,
  alpha, beta, real_alpha, real_beta,
  a, b, c, x, y, result, pivots, values, work, rwork, iwork, info,
};
// clang-format on

constexpr bool is_flag(Arg arg) { return arg <= Arg::job; }
constexpr bool is_size(Arg arg) { return arg >= Arg::m && arg <= Arg::ku; }
constexpr bool is_integer(Arg arg) { return arg >= Arg::m && arg <= Arg::liwork; }
constexpr bool is_scalar(Arg arg) { return arg >= Arg::alpha && arg <= Arg::real_beta; }

// The Fortran argument list. The CBLAS one is the same, after the layout.
class Signature {
 public:
  constexpr Signature(std::initializer_list<Arg> args) {
    for (const Arg arg : args) {
      args_.at(size_++) = arg;
      present_ |= uint64_t{1} << static_cast<int>(arg);
      flags_ += is_flag(arg) ? 1 : 0;
    }
  }
  constexpr size_t size() const { return size_; }
  constexpr size_t flags() const { return flags_; }
  constexpr Arg operator[](size_t i) const { return args_[i]; }
  constexpr bool has(Arg arg) const { return ((present_ >> static_cast<int>(arg)) & 1) != 0; }
  constexpr const Arg* begin() const { return args_.data(); }
  constexpr const Arg* end() const { return args_.data() + size_; }

 private:
  std::array<Arg, 13> args_{};
  size_t size_ = 0;
  size_t flags_ = 0;
  uint64_t present_ = 0;
};

enum class Level : uint8_t { blas1, blas2, blas3, lapack };

enum class Returns : uint8_t { nothing, element, real, wide_real, index };

// How far the automatic policies may take a routine from the host.
enum class Freedom : uint8_t {
  any,      // plans differ by rounding alone
  settled,  // libraries differ in signs or pivots: one choice for a shape class, and no trials
  none,     // libraries disagree about NaN or zero, or there is nothing to gain: the host, unless forced
};

// An operand as it is stored. A vector or a packed matrix has one column.
struct Extent {
  int64_t rows = 0, columns = 1;
};

struct Extents {
  Extent a{}, b{}, c{};  // x is b and y is c
};

struct Operation {
  std::array<const char*, 4> names;  // in s, d, c and z; null where there is none
  Level level;
  Signature args;
  Shape (*shape)(const Call&);
  Extents (*extents)(const Call&);
  double (*multiply_adds)(const Call&);  // in the routine's own element type
  void (*from_row_major)(Call&) = nullptr;
  Returns returns = Returns::nothing;
  Freedom freedom = Freedom::any;
  char banned_transpose = 0;  // the letter that the complex routines refuse
};

constexpr double product(int64_t a, int64_t b, int64_t c = 1) {
  return static_cast<double>(a) * static_cast<double>(b) * static_cast<double>(c);
}

// The stored extent of a matrix that is `rows` by `columns` after its transposition.
constexpr Extent stored(char trans, int64_t rows, int64_t columns) {
  return trans == 'N' ? Extent{rows, columns} : Extent{columns, rows};
}

constexpr void flip_uplo(Call& call) { call.uplo = call.uplo == 'U' ? 'L' : 'U'; }

inline Shape shape_of(const Call& call) { return call.operation().shape(call); }

// Real floating-point operations.
inline double flops_of(const Call& call) {
  return call.operation().multiply_adds(call) * (is_complex(call.precision()) ? 8 : 2);
}

// The size of all operands. A triangle in full storage counts as its square.
inline double bytes_of(const Call& call) {
  const auto [a, b, c] = call.operation().extents(call);
  return (product(a.rows, a.columns) + product(b.rows, b.columns) + product(c.rows, c.columns)) *
         static_cast<double>(element_bytes(call.precision()));
}

}  // namespace shunt
