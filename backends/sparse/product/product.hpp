// The product of two sparse matrices.
#pragma once

#include "backends/sparse/matrix.hpp"
#include "backends/system/callback.hpp"

namespace shunt::sparse {

// Packed rows, with integers as wide as the factors'.
struct ResultArrays {
  void* starts = nullptr;  // one more than the rows
  void* indices = nullptr;
  void* values = nullptr;
};

// C = A B, where A's columns are B's rows, and both have the same precision and width. C has one entry for
// each place that a pair of stored entries reaches, even if its sum is zero.
struct MatrixProduct {
  Csr a, b;
  int base = 0;             // of C's starts and indices
  bool sorted = false;      // otherwise the columns of a row are in the order in which they are first reached
  bool with_values = true;  // otherwise no values are read or written
  // Asked at most once, on the calling thread, for room for exactly that many entries. False if it has none.
  Callback<bool(int64_t entries, ResultArrays& arrays)> allocate{};
};

// About the number of multiplications, from a sample of rows.
int64_t estimate_multiplications(const Csr& a, const Csr& b) noexcept;

// False if memory runs out or the entries do not fit the integers, and then never after `allocate` has
// given room. The result does not depend on the threads. It keeps errno.
bool multiply_matrices(const MatrixProduct& product, int threads) noexcept;

}  // namespace shunt::sparse
