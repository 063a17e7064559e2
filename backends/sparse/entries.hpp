// Typed views of compressed rows, and how a form reads their entries.
#pragma once

#include "backends/native/operands.hpp"
#include "backends/sparse/matrix.hpp"
#include "backends/split/slice.hpp"

namespace shunt::sparse {

using native::conjugate;
using native::parts;
using native::scaled;

// `indices` and `values` are indexed by what `starts` and `ends` hold.
template <class T, class Index>
struct Rows {
  explicit Rows(const Csr& matrix)
      : starts(static_cast<const Index*>(matrix.starts)),
        ends(static_cast<const Index*>(matrix.ends)),
        indices(static_cast<const Index*>(matrix.indices) - (matrix.indices != nullptr ? matrix.origin : 0)),
        values(static_cast<const T*>(matrix.values) - (matrix.values != nullptr ? matrix.origin : 0)),
        base(matrix.base) {}

  // Whether each of those rows begins where the one before ends.
  bool adjoin(Range rows) const {
    return ends == starts + 1 || std::equal(ends + rows.begin, ends + rows.end - 1, starts + rows.begin + 1);
  }

  const Index* starts;
  const Index* ends;
  const Index* indices;
  const T* values;
  int64_t base;
};

// Calls `function` with a zero of the integer type.
template <class Function>
decltype(auto) with_index_type(bool wide, Function&& function) {
  return wide ? function(int64_t{}) : function(int32_t{});
}

// A stored entry (i, j) off the diagonal may stand for itself, and for a mirror image at (j, i).
struct Reading {
  struct Image {
    bool exists = false, conjugated = false, negated = false;

    template <class T>
    T of(T value) const {
      return conjugate(negated ? -value : value, conjugated);
    }
  };

  explicit Reading(const Form& form)
      : whole(form.structure == Structure::general),
        upper(form.upper),
        unit(form.unit && !whole),
        diagonal{!unit && form.structure != Structure::skew, form.conjugated},
        direct{form.structure != Structure::diagonal, form.conjugated},
        mirror{direct.exists && !whole && form.structure != Structure::triangular,
               form.conjugated != (form.structure == Structure::hermitian),
               form.structure == Structure::skew} {
    if (form.transposed) std::swap(direct, mirror);
  }

  // Calls `visit(row, column, value)` for what the entry stands for. The ones of `unit` are not among that.
  template <class T, class Visit>
  void read(int64_t i, int64_t j, T value, const Visit& visit) const {
    if (i == j) {
      if (diagonal.exists) visit(i, i, diagonal.of(value));
    } else if (whole || (j > i) == upper) {
      if (direct.exists) visit(i, j, direct.of(value));
      if (mirror.exists) visit(j, i, mirror.of(value));
    }
  }

  bool whole, upper, unit;
  Image diagonal, direct, mirror;
};

// Calls `visit(row, column, value)` for each entry of form(A) that comes from those rows of A.
template <class T, class Index, class Visit>
void for_each_entry(const Rows<T, Index>& a, const Reading& reading, Range rows, const Visit& visit) {
  for (int64_t i = rows.begin; i < rows.end; ++i) {
    if (reading.unit) visit(i, i, T(1));
    for (int64_t k = a.starts[i]; k < a.ends[i]; ++k)
      reading.read(i, a.indices[k] - a.base, a.values[k], visit);
  }
}

inline int64_t rows_of(const Csr& matrix, const Form& form) {
  return form.transposed ? matrix.columns : matrix.rows;
}

// The scalars and the dense operands of a product.
template <class T>
struct Dense {
  explicit Dense(const Product& product)
      : alpha(native::scalar<T>(product.alpha)),
        beta(native::scalar<T>(product.beta)),
        x(static_cast<const T*>(product.x.data)),
        y(static_cast<T*>(product.y.data)),
        ldx(product.x.ld),
        ldy(product.y.ld),
        vectors(product.vectors) {}

  T alpha, beta;
  const T* x;
  T* y;
  int64_t ldx, ldy, vectors;
};

}  // namespace shunt::sparse
