// CXSparse and CHOLMOD, with 32-bit integers, declared here so that the build needs no header of theirs.
#include <memory>

#include "backends/routine/scalars.hpp"
#include "tools/bench/sparse/worker/entrant.hpp"

namespace shunt::tools {
namespace {

struct Cs {
  int capacity, rows, columns;
  const int32_t *starts, *indices;
  const double* values;
  int triplets = -1;  // compressed columns
};

constexpr int cholmod_real = 1, cholmod_complex = 2;

// A zero stands for no symmetry, for 32-bit integers and for double precision.
struct CholmodSparse {
  size_t rows, columns, capacity;
  const void *starts, *indices, *lengths, *values, *imaginary_parts;
  int symmetry, integer_type, value_type, precision, sorted, packed;
};

struct CholmodDense {
  size_t rows, columns, capacity, leading_dimension;
  void *values, *imaginary_parts;
  int value_type, precision;
};

// It is only passed on. The real one has under 3 KB.
struct CholmodCommon {
  alignas(64) std::byte room[65536];
};

// The matrix whose columns are these rows.
Cs with_columns(const SparseMatrix& rows) {
  return {static_cast<int>(rows.entries()),
          rows.columns,
          rows.rows,
          rows.starts.data(),
          rows.indices.data(),
          rows.values.data()};
}

void require_success(bool succeeded, const std::string& name) {
  if (!succeeded) throw Failure("{} failed", name);
}

Entrant multiplication(const std::string& name, const Libraries& libraries, SparseOperands& operands) {
  const SparseMatrix& a_columns = operands.transpose();
  const SparseMatrix& b_columns = operands.is_square() ? a_columns : operands.matrix();
  const auto function = function_named<Cs*(const Cs*, const Cs*)>(libraries, name);
  const auto release = function_named<Cs*(Cs*)>(libraries, name.substr(0, name.rfind('_')) + "_spfree");
  const auto multiply = [=, a = with_columns(a_columns), b = with_columns(b_columns)] {
    std::unique_ptr<Cs, Cs* (*)(Cs*)> c(function(&a, &b), release);
    require_success(c != nullptr, name);
    return c;
  };
  const auto check = [=, &a_columns, &b_columns] {
    const auto c = multiply();
    check_matrix_product(b_columns, a_columns,
                         {.rows = c->columns,
                          .columns = c->rows,
                          .starts = c->starts,
                          .ends = c->starts + 1,
                          .indices = c->indices,
                          .values = c->values});
  };
  return {multiply, check};
}

}  // namespace

Entrant cxsparse_entrant(const std::string& name, const Libraries& libraries, SparseOperands& operands) {
  if (name.ends_with("_multiply")) return multiplication(name, libraries, operands);
  const auto gaxpy = function_named<int(const Cs*, const double*, double*)>(libraries, name);
  return vector_entrant(operands, Update::adds, [=, a = with_columns(operands.transpose()), &operands] {
    require_success(gaxpy(&a, operands.x(), operands.y()) != 0, name);
  });
}

Entrant cholmod_entrant(const std::string& name, const Libraries& libraries, SparseOperands& operands) {
  const auto common = std::make_shared<CholmodCommon>();
  require_success(function_named<int(CholmodCommon*)>(libraries, "cholmod_start")(common.get()) != 0,
                  "cholmod_start");
  const SparseMatrix& by_columns = operands.transpose();
  const int type = is_complex(by_columns.precision) ? cholmod_complex : cholmod_real;
  const size_t rows = by_columns.columns, columns = by_columns.rows;
  const CholmodSparse a{rows,
                        columns,
                        by_columns.indices.size(),
                        by_columns.starts.data(),
                        by_columns.indices.data(),
                        nullptr,
                        by_columns.values.data(),
                        nullptr,
                        0,
                        0,
                        type,
                        0,
                        1,
                        1};
  const CholmodDense x{columns, 1, columns, columns, operands.x(), nullptr, type, 0};
  CholmodDense y{rows, 1, rows, rows, operands.y(), nullptr, type, 0};
  const auto sdmult =
      function_named<int(const CholmodSparse*, int, const void*, const void*, const CholmodDense*,
                         CholmodDense*, CholmodCommon*)>(libraries, name);
  return vector_entrant(operands, Update::overwrites, [=]() mutable {
    require_success(sdmult(&a, 0, one_of(Precision::z), zero_of(Precision::z), &x, &y, common.get()) != 0,
                    name);
  });
}

}  // namespace shunt::tools
