// The reduction of a Hermitian matrix to tridiagonal form, stored as LAPACK's sytrd and hetrd leave it.
#pragma once

#include "backends/native/lapack/reflector.hpp"
#include "backends/native/stages/column_sums.hpp"

namespace shunt::native {

// Within a panel the matrix stands for A - P Q', where P has the columns v, w of each step and Q has w, v.
template <class T>
class Tridiagonaliser {
 public:
  using R = RealOf<T>;

  Tridiagonaliser(const Crew& crew, int64_t n)
      : team_(crew.team<T>()), n_(n), p_(n, 2 * panel_width(n)), q_(n, 2 * panel_width(n)), sums_(crew, n) {}

  void run(bool upper, Matrix<T> a, R* diagonal, R* off_diagonal, T* tau) {
    const Kernels<T>& kernels = team_.kernels;
    const char uplo = upper ? 'U' : 'L';
    int64_t held = 0;  // columns of P
    for (int64_t size = n_ - 1;; --size) {
      const int64_t j = upper ? size : n_ - 1 - size, rest = upper ? 0 : j + 1, top = upper ? 0 : j;
      T factors[2 * widest_panel];
      for (int64_t l = 0; l < held; ++l) factors[l] = conjugate(q_(j, l));
      add_product(kernels, size + 1, held, T(-1), p_.plain().from(top, 0), factors, &a(top, j));
      a(j, j) = diagonal[j] = std::real(a(j, j));
      if (size == 0) return;

      const int64_t head = upper ? j - 1 : j + 1, step = upper ? j - 1 : j;
      const T scale = tau[step] = make_reflector(kernels, a(head, j), size - 1, &a(upper ? 0 : j + 2, j));
      off_diagonal[step] = std::real(a(head, j));
      T *v = &p_(rest, held), *w = &p_(rest, held + 1);
      std::copy_n(&a(rest, j), size, v);
      v[head - rest] = 1;
      const Triangle<T> trailing{&a(rest, rest), size, a.ld, upper};
      sums_.run(
          size, size, uplo, w,
          [&](Range columns, T* sum) { kernels.symv(trailing, columns.begin, columns.end, scale, v, sum); },
          [&](int count, int index, T* sum) {
            const int64_t first = held / 2 * index / count * 2,
                          width = held / 2 * (index + 1) / count * 2 - first;
            T products[2 * widest_panel];
            project(kernels, size, width, p_.from(rest, first), v, products);
            for (int64_t l = 0; l < width; l += 2) std::swap(products[l], products[l + 1]);
            add_product(kernels, size, width, -scale, p_.plain().from(rest, first), products, sum);
          });
      const T correction = R(-0.5) * scale * kernels.dotc(size, nullptr, w, v);
      kernels.axpy(size, &correction, v, w);
      std::copy_n(w, size, &q_(rest, held));
      std::copy_n(v, size, &q_(rest, held + 1));
      if (held += 2; held >= 2 * panel_width(size)) {
        team_.gemm({size, size, std::exchange(held, 0), T(-1), p_.plain().from(rest, 0),
                    q_.from(rest, 0).adjoint(), T(1), a.from(rest, rest), uplo});
      }
    }
  }

 private:
  Team<T> team_;
  int64_t n_;
  OwnMatrix<T> p_, q_;
  ColumnSums<T> sums_;
};

}  // namespace shunt::native
