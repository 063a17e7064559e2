// A LAPACK call on matrices that end at a guard page.
#pragma once

#include <vector>

#include "backends/plan.hpp"
#include "tests/backends/oracle/dense.hpp"

namespace shunt::test {

// Entries between -1 and 1, which the precision holds exactly.
Dense random_matrix(Precision precision, int64_t rows, int64_t columns);

// Hermitian, with a dominant diagonal.
Dense definite_matrix(Precision precision, int64_t order);

// Zeros in the other triangle, and ones on the diagonal if `diag` is 'U'.
Dense triangle_of(const Dense& matrix, char uplo, char diag = 'N');

struct LapackOutcome {
  bool done;
  int32_t info;
  Dense a, b, tau;
  std::vector<int32_t> pivots;
};

// `call` gives the routine and flags. Where it has an uplo, only that triangle is stored, and the other comes
// back as zeros. The test fails if anything else is written.
LapackOutcome run_lapack(const Plan& plan, Call call, const Dense& a, const Dense& b = {0, 0},
                         std::vector<int32_t> pivots = {});

}  // namespace shunt::test
