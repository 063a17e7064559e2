// A product with all of C, in equal parts that threads may take pieces of from each other.
#pragma once

#include "backends/native/operands.hpp"
#include "backends/pool/lane.hpp"
#include "backends/split/slice.hpp"

namespace shunt::native {

template <class T>
struct SharedProduct {
  // Their lanes are on the caller's stack.
  static constexpr int most_parts = 32;

  Product<T> whole;
  bool by_rows;
  int parts;
  Lane* lanes;

  Product<T> part(int index) const {
    const Range range = even_part(by_rows ? whole.m : whole.n, parts, index);
    return by_rows ? whole.rows(range.begin, range.size()) : whole.columns(range.begin, range.size());
  }
};

}  // namespace shunt::native
