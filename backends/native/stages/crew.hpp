// What a stage works with: the kernels, the threads, and memory of its own.
#pragma once

#include "backends/native/stages/kernels.hpp"
#include "backends/native/stages/own_memory.hpp"
#include "backends/native/team.hpp"

namespace shunt::native {

struct Crew {
  // A stage has no trials, and a virtual machine's cores may lie on different chiplets. There parts of half
  // this cost up to 20% on Zen 3, and on one chiplet they gained nothing.
  static constexpr int64_t shortest_part_ns = 6000;

  VectorUnit unit;
  int threads = 1;

  Crew alone() const { return {unit}; }

  template <class T>
  Team<T> team() const {
    return {kernels_for<T>(unit), threads, shortest_part_ns};
  }

  template <class T>
  const SpectralKernels<T>& spectral() const {
    return *with_unit(unit, []<VectorUnit each>() { return &spectral_kernels_for<each, T>(); });
  }
};

// `to` is m by n.
template <class T>
void copy_adjoint(const Crew& crew, int64_t m, int64_t n, Matrix<T> from, Matrix<T> to) {
  crew.spectral<T>().transpose(m, n, from.data, from.ld, to);
  for (int64_t j = 0; parts<T> == 2 && j < n; ++j) {
    for (int64_t i = 0; i < m; ++i) to(i, j) = conjugate(to(i, j));
  }
}

// The same for the `upper` or lower triangle of `to`. The other triangles are not touched.
template <class T>
void copy_triangle_adjoint(const Crew& crew, int64_t n, Matrix<T> from, Matrix<T> to, bool upper) {
  constexpr int64_t width = 16;
  for (int64_t first = 0; first < n; first += width) {
    const int64_t end = std::min(first + width, n);
    const Range rows = upper ? Range{0, first} : Range{end, n};
    if (rows.size() > 0)
      copy_adjoint(crew, rows.size(), end - first, from.from(first, rows.begin), to.from(rows.begin, first));
    for (int64_t j = first; j < end; ++j) {
      for (int64_t i = upper ? first : j; i < (upper ? j + 1 : end); ++i) to(i, j) = conjugate(from(j, i));
    }
  }
}

}  // namespace shunt::native
