// Putting eigenvalues or singular values in order, and their vectors with them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <numeric>
#include <utility>

namespace shunt::native {

// Place j is for the value now at order[j]. Equal values keep their order.
inline void sort_values(int64_t n, const double* values, bool descending, int32_t* order) {
  std::iota(order, order + n, 0);
  std::sort(order, order + n, [&](int32_t i, int32_t j) {
    return values[i] == values[j] ? i < j : (values[i] > values[j]) == descending;
  });
}

// Calls `exchange(i, j)` until all are in their places. It uses `order` up.
template <class Exchange>
void for_each_exchange(int64_t n, int32_t* order, const Exchange& exchange) {
  for (int32_t start = 0; start < n; ++start) {
    int32_t place = start;
    for (; order[place] != start; place = std::exchange(order[place], place)) exchange(place, order[place]);
    order[place] = place;
  }
}

}  // namespace shunt::native
