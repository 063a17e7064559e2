// The addresses of a view's elements, and the tables of pointers that stand for plain strides.
#pragma once

#include <cstring>

#include "backends/loop/abi.hpp"

namespace shunt::loop {

// The elements of a view that a formula uses.
struct Part {
  bool is_triangle = false, is_upper = false;
  bool is_strict = false;  // without the diagonal
};

struct Interval {
  int64_t begin, end;
};

// The direction in which the table is indexed. A line is the elements that share such an index.
inline int table_axis(const View& view) { return view.table_stride[1] != 0 ? 1 : 0; }

// The lines across `axis` that have any element in the part.
inline Interval lines_of(const View& view, int axis, Part part) {
  const bool lacks_first = part.is_strict && part.is_upper == (axis == 1);
  return {lacks_first ? 1 : 0, view.extent[axis] - (part.is_strict && !lacks_first ? 1 : 0)};
}

// The address of a line's element 0. With a table, `axis` is the table's. Addresses wrap, and never overflow.
inline uintptr_t line_at(const View& view, int axis, int64_t line) {
  uintptr_t pointer = 0;
  if (view.table != nullptr)
    std::memcpy(&pointer, view.table + line * view.table_stride[axis], sizeof pointer);
  return pointer + view.base + static_cast<uintptr_t>(line) * view.stride[axis];
}

// The same elements without the table, if the part's lines are evenly spaced, and otherwise the view itself.
View without_table(const View& view, Part part);

}  // namespace shunt::loop
