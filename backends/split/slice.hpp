// Cutting a call along one of its sizes. Integer arithmetic only.
#pragma once

#include "backends/routine/fields.hpp"

namespace shunt {

struct Range {
  int64_t begin = 0, end = 0;
  int64_t size() const { return end - begin; }
};

// Part `index` of `parts` nearly equal ones, cut at multiples of the kernels' width where there is room.
Range even_part(int64_t length, int parts, int index);

// Columns of a triangle of order `n`, so that each part has about the same area.
Range triangle_part(int64_t n, char uplo, int parts, int index);

// The call with size `axis` narrowed to `range`, and every operand that it indexes moved along.
Call slice(const Call& call, Arg axis, Range range);

inline void* element_at(const Operand& matrix, int64_t row, int64_t column, Precision precision) {
  return static_cast<char*>(matrix.data) + (row + column * matrix.ld) * element_bytes(precision);
}

}  // namespace shunt
