// The single-threaded sparse kernels of one instruction set. None fails, none reads or writes outside its
// operands, and only the matrix's own entries raise flags.
#pragma once

#include <array>

#include "backends/native/kernels.hpp"
#include "backends/sparse/entries.hpp"
#include "backends/sparse/panel.hpp"

namespace shunt::sparse {

// Of the rows that are taken at once, so that they are still in the cache for the next vector or pass.
inline constexpr int64_t steps_per_chunk = 2048;

template <class T>
struct Kernels {
  int lanes;

  // The products of those rows with x, at most `most_panel_rows` of them.
  void (*row_sums)(const Csr& a, Range rows, bool conjugated, const T* x, T* sums);
  // y += alpha form(A) x, by just the entries in those rows of A. Not for a general form that is not
  // transposed.
  void (*spread)(const Csr& a, Range rows, const Reading& reading, T alpha, const T* x, T* y);
  // The least range that holds the columns of those rows.
  Range (*columns_in)(const Csr& a, Range rows);

  // For row-major X and Y: those rows of a general product, and what `spread` does.
  void (*rows_by_rows)(const Csr& a, Range rows, bool conjugated, const Dense<T>& dense);
  void (*spread_by_rows)(const Csr& a, const Reading& reading, const Dense<T>& dense);

  // The products of a panel's rows with x, without the entries that it sets aside.
  std::array<void (*)(const Panel& panel, const T* x, T* sums), format_count> panel_sums;

  // y = alpha sums + beta y, and y = beta y. A beta of zero overwrites.
  void (*update)(int64_t n, T alpha, const T* sums, T beta, T* y);
  void (*apply_beta)(int64_t n, T beta, T* y);
};

// Each is defined by one compilation of kernels/table.cpp. The processor must have the unit.
template <VectorUnit unit, class T>
const Kernels<T>& kernels_for();

// `unit` is one for which `native::has_kernels` holds.
template <class T>
const Kernels<T>& kernels_for(VectorUnit unit) {
  return *native::with_unit(unit, []<VectorUnit each>() { return &kernels_for<each, T>(); });
}

}  // namespace shunt::sparse
