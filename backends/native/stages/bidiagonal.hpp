// The reduction of a tall matrix to upper bidiagonal form, stored as LAPACK's gebrd leaves it.
#pragma once

#include "backends/native/lapack/reflector.hpp"
#include "backends/native/stages/column_sums.hpp"

namespace shunt::native {

// Within a panel the matrix stands for A - P Q', where P has the columns v, x of each step and Q has y, u.
//
// A step needs A' v and A u. Each element of u is known, but for a common factor, once its own column has met
// v, so one pass over A gives both.
template <class T>
class Bidiagonaliser {
 public:
  using R = RealOf<T>;

  // That pass multiplies two elements of A, so its norm has to be under this.
  static constexpr R largest_norm = sizeof(R) == 4 ? 0x1p55 : 0x1p480;

  Bidiagonaliser(const Crew& crew, int64_t m, int64_t n)
      : team_(crew.team<T>()),
        m_(m),
        n_(n),
        p_(m, 2 * panel_width(n)),
        q_(n, 2 * panel_width(n)),
        sums_(crew, m) {}

  void run(Matrix<T> a, R* diagonal, R* off_diagonal, T* left_tau, T* right_tau) {
    const Kernels<T>& kernels = team_.kernels;
    int64_t held = 0;  // columns of P
    for (int64_t j = 0;; ++j) {
      const int64_t rows = m_ - j - 1, columns = n_ - j - 1;
      T of_row[2 * widest_panel], products[2 * widest_panel];
      for (int64_t l = 0; l < held; ++l) products[l] = conjugate(q_(j, l)), of_row[l] = conjugate(p_(j, l));
      add_product(kernels, rows + 1, held, T(-1), p_.plain().from(j, 0), products, &a(j, j));
      const T tau = left_tau[j] = make_reflector(kernels, a(j, j), rows, &a(j + 1, j));
      diagonal[j] = std::real(a(j, j));
      if (columns == 0) return static_cast<void>(right_tau[j] = 0);

      T *v = &p_(j, held), *x = &p_(j + 1, held + 1), *y = &q_(j + 1, held), *u = &q_(j + 1, held + 1);
      v[0] = 1;
      std::copy_n(&a(j + 1, j), rows, v + 1);
      const Matrix<T> right = a.from(j, j + 1), below = right.from(1, 0);
      const Strided<T> q = q_.plain().from(j + 1, 0);
      project(kernels, rows + 1, held, p_.from(j, 0), v, products);
      clear(columns, y), clear(columns, u);
      add_product(kernels, columns, held, -tau, q, products, y);
      add_product(kernels, columns, held, T(-1), q, of_row, u);
      sums_.run(
          rows, columns, 0, x,
          [&](Range part, T* sum) {
            kernels.gemv(part.size(), rows + 1, tau, right.from(0, part.begin).adjoint(), {v, 1}, T(1),
                         {y + part.begin, 1});
            for (int64_t l = part.begin; l < part.end; ++l) u[l] += conjugate(right(0, l)) - y[l];
            const int64_t first = std::max<int64_t>(part.begin, 1);
            add_product(kernels, rows, part.end - first, T(1), below.plain().from(0, first), u + first, sum);
          },
          [](int, int, T*) {});

      const T head = u[0], sigma = right_tau[j] = make_reflector(kernels, u[0], columns - 1, u + 1);
      const R beta = off_diagonal[j] = std::real(std::exchange(u[0], T(1)));
      right(0, 0) = beta;
      for (int64_t l = 1; l < columns; ++l) right(0, l) = conjugate(u[l]);
      // With a tiny row, the pass may have underflowed.
      if (sigma != T(0) && std::abs(beta) > 256 / largest_norm) {
        const T factor = sigma / (head - beta);
        kernels.scal(rows, &factor, x, nullptr);
        kernels.axpy(rows, &sigma, below.data, x);
      } else {
        kernels.gemv(rows, columns, sigma, below.plain(), {u, 1}, T(0), {x, 1});
      }
      project(kernels, columns, held + 1, q_.from(j + 1, 0), u, products);
      add_product(kernels, rows, held + 1, -sigma, p_.plain().from(j + 1, 0), products, x);
      if (held += 2; held >= 2 * panel_width(columns)) {
        team_.gemm({rows, columns, std::exchange(held, 0), T(-1), p_.plain().from(j + 1, 0), q.adjoint(),
                    T(1), below});
      }
    }
  }

 private:
  Team<T> team_;
  int64_t m_, n_;
  OwnMatrix<T> p_, q_;
  ColumnSums<T> sums_;
};

}  // namespace shunt::native
