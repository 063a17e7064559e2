// A sparse matrix as a program has it, and how the vectors of a product have to lie beside it.
#pragma once

#include "policy/sparse/planner.hpp"

namespace shunt {

struct SparseOperand {
  sparse::Source source{};
  bool by_columns = false;           // the source holds its transpose
  sparse::Handle* handle = nullptr;  // of the source, if it has one

  Precision precision() const {
    return std::visit([](const auto& matrix) { return matrix.precision; }, source);
  }
  int64_t entries() const {
    const auto* rows = std::get_if<sparse::Csr>(&source);
    return rows != nullptr ? rows->entries() : std::get<sparse::Coo>(source).entries;
  }

  // Its `m` is the rows, and its `n` the columns.
  Shape shape() const {
    const Shape stored = std::visit(
        [](const auto& matrix) {
          return Shape{matrix.rows, matrix.columns};
        },
        source);
    return by_columns ? Shape{stored.n, stored.m} : stored;
  }
  // Those of X's and Y's vectors.
  std::pair<int64_t, int64_t> lengths(const sparse::Form& form) const {
    const Shape sizes = shape();
    return form.transposed ? std::pair(sizes.m, sizes.n) : std::pair(sizes.n, sizes.m);
  }
  sparse::Form stored_form(const sparse::Form& form) const { return by_columns ? form.by_columns() : form; }
};

// With one array of starts, counted from the base.
sparse::Csr packed_csr(Precision precision, bool wide, int base, int64_t rows, int64_t columns,
                       const void* starts, const void* indices, const void* values);

// Whether the leading dimensions leave room for the vectors, and a form that is not general has a square.
bool has_valid_sizes(const SparseOperand& matrix, const sparse::Product& product);

bool vectors_overlap(const SparseOperand& matrix, const sparse::Product& product);

}  // namespace shunt
