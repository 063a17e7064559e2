#include "backends/sparse/entries.hpp"
#include "backends/sparse/in_place.hpp"

namespace shunt::sparse {

void multiply_plainly(const Csr& matrix, const Product& product) noexcept {
  with_element_type(matrix.precision, [&]<class T>(T) {
    const Dense<T> dense(product);
    const auto place = [&](int64_t i, int64_t vector, int64_t ld) {
      return product.by_rows ? i * ld + vector : i + vector * ld;
    };
    for (int64_t vector = 0; vector < dense.vectors; ++vector) {
      for (int64_t i = 0; i < rows_of(matrix, product.form) && dense.beta != T(1); ++i) {
        T& y = dense.y[place(i, vector, dense.ldy)];
        y = dense.beta == T(0) ? T(0) : scaled(dense.beta, y);
      }
      if (dense.alpha == T(0)) continue;
      with_index_type(matrix.wide, [&]<class Index>(Index) {
        for_each_entry(Rows<T, Index>(matrix), Reading(product.form), {0, matrix.rows},
                       [&](int64_t i, int64_t j, T value) {
                         dense.y[place(i, vector, dense.ldy)] +=
                             scaled(dense.alpha, value * dense.x[place(j, vector, dense.ldx)]);
                       });
      });
    }
  });
}

}  // namespace shunt::sparse
