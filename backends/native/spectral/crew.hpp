// What a stage works with: the kernels, the threads, and memory of its own.
#pragma once

#include "backends/native/spectral/kernels.hpp"
#include "backends/native/spectral/own_memory.hpp"
#include "backends/native/team.hpp"

namespace shunt::native {

struct Crew {
  VectorUnit unit;
  int threads = 1;

  Crew alone() const { return {unit}; }

  template <class T>
  Team<T> team() const {
    return {kernels_for<T>(unit), threads};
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

}  // namespace shunt::native
