// The reduction to Hessenberg form, stored as LAPACK's gehrd leaves it.
#pragma once

#include "backends/native/lapack/reflector.hpp"
#include "backends/native/stages/column_sums.hpp"

namespace shunt::native {

// A panel's reflectors are I - Z V', and Y is A Z. Only the rows and columns of `active` are reduced.
template <class T>
void reduce_to_hessenberg(const Crew& crew, int64_t n, Range active, Matrix<T> a, T* tau) {
  const Team<T> team = crew.team<T>();
  const Kernels<T>& kernels = team.kernels;
  const int64_t most = 2 * panel_width(active.size()), end = active.end;
  const OwnMatrix<T> v(n, most), z(n, most), y(n, most), w(most, n);
  ColumnSums<T> sums(crew, n);

  clear(active.begin, tau);
  clear(n - end, tau + end - 1);
  for (int64_t first = active.begin, width = 0; first < end - 1; first += width) {
    const int64_t top = first + 1, rows = end - top;
    width = std::min(2 * panel_width(rows), rows);
    for (int64_t held = 0; held < width; ++held) {
      const int64_t j = first + held, length = end - j - 1;
      T products[2 * widest_panel];
      for (int64_t l = 0; l < held; ++l) products[l] = conjugate(v(j, l));
      add_product(kernels, rows, held, T(-1), y.plain().from(top, 0), products, &a(top, j));
      project(kernels, rows, held, z.from(top, 0), &a(top, j), products);
      add_product(kernels, rows, held, T(-1), v.plain().from(top, 0), products, &a(top, j));
      const T scale = tau[j] = make_reflector(kernels, a(j + 1, j), length - 1, &a(j + 2, j));

      T* vector = &v(j + 1, held);
      clear(held, &v(top, held));
      vector[0] = 1;
      std::copy_n(&a(j + 2, j), length - 1, vector + 1);
      project(kernels, length, held, v.from(j + 1, 0), vector, products);
      sums.run(
          rows, length, 0, &y(top, held),
          [&](Range part, T* sum) {
            add_product(kernels, rows, part.size(), scale, a.plain().from(top, j + 1 + part.begin),
                        vector + part.begin, sum);
          },
          [&](int count, int index, T* sum) {
            if (index == 0) add_product(kernels, rows, held, -scale, y.plain().from(top, 0), products, sum);
            if (index != count - 1) return;
            std::copy_n(&v(top, held), rows, &z(top, held));
            kernels.gemv(rows, held, -scale, z.plain().from(top, 0), {products, 1}, scale,
                         {&z(top, held), 1});
            if (held == 0) kernels.scal(rows, &scale, &z(top, held), nullptr);
          });
    }
    const int64_t next = first + width;
    const Strided<T> panel_v = v.plain().from(top, 0), panel_z = z.plain().from(top, 0);
    team.gemm({top, width, rows, T(1), a.plain().from(0, top), panel_z, T(0), y});
    team.gemm({top, rows, width, T(-1), y.plain(), panel_v.adjoint(), T(1), a.from(0, top)});
    team.divide(Team<T>::rough_ns(3 * rows * width * (n - next)), n - next, [&](Range part) {
      const int64_t j = next + part.begin, inside = std::clamp<int64_t>(end - j, 0, part.size());
      const Matrix<T> slab = a.from(top, j), products = w.from(0, j);
      kernels.gemm({rows, inside, width, T(-1), y.plain().from(top, 0), v.from(j, 0).adjoint(), T(1), slab});
      kernels.gemm({width, part.size(), rows, T(1), panel_z.adjoint(), slab.plain(), T(0), products});
      kernels.gemm({rows, part.size(), width, T(-1), panel_v, products.plain(), T(1), slab});
    });
  }
}

}  // namespace shunt::native
