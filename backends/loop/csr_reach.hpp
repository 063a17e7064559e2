// What a product of compressed rows reaches, found from the program's arrays of integers.
#pragma once

#include "backends/sparse/matrix.hpp"

namespace shunt::loop {

struct Columns {
  int64_t least, most;
};

// The matrix is packed, and its `columns` is not read. False if a start is negative, or less than the one
// before.
bool has_valid_starts(const sparse::Csr& matrix);

// Of a matrix with valid starts and at least one entry. `least` is negative if any column is. The processor
// has to have kernels.
Columns columns_of(const sparse::Csr& matrix, int threads);

}  // namespace shunt::loop
