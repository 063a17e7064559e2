// The operators. docs/compiler.md explains the notation. The first entry that fits a statement takes it.
#include "tools/plugin/loops/match/library.hpp"

namespace shunt::plugin::loops {
namespace {

using loop::flag::out_of_place;
using loop::flag::unit_diagonal;

constexpr const char *scaled_matrix = "C[i,j] = b*C[i,j]", *scaled_triangle = "C[i,j] = b*C[i,j] : j<=i",
                     *scaled_vector = "y[i] = b*y[i]", *scaled_sides = "B[i,j] = a*B[i,j]",
                     *scaled_sum = "s[] = b*s[]";

// clang-format off
constexpr auto entries = std::to_array<Entry>({
  {"symm", "symm", "CAB", "C[i,j] += a*A[i,k]*B[k,j] : k<i;  C[i,j] += a*A[k,i]*B[k,j] : i<k;"
                          "C[i,j] += a*A[i,i]*B[i,j]", scaled_matrix},
  {"symm", "symm", "CAB", "C[i,j] += a*A[i,k]*B[k,j] : k<=i; C[i,j] += a*A[k,i]*B[k,j] : i<k", scaled_matrix},
  {"syr2k", "syr2k", "CAB", "C[i,j] += a*A[i,k]*B[j,k] : j<=i; C[i,j] += a*B[i,k]*A[j,k] : j<=i", scaled_triangle},
  {"syrk", "syrk", "CA", "C[i,j] += a*A[i,k]*A[j,k] : j<=i", scaled_triangle},
  {"trsm", "trsm", "BA", "B[i,j] -= A[i,k]*new B[k,j] : k<i; B[i,j] = B[i,j]/A[i,i]", scaled_sides},
  {"trsm", "trsm", "BA", "B[i,j] -= A[i,k]*new B[k,j] : k<i", scaled_sides, unit_diagonal},
  {"trmm", "trmm", "BA", "B[i,j] = a*A[i,i]*B[i,j]; B[i,j] += a*A[i,k]*old B[k,j] : k<i", scaled_sides},
  {"trmm", "trmm", "BA", "B[i,j] = a*B[i,j]; B[i,j] += a*A[i,k]*old B[k,j] : k<i", scaled_sides, unit_diagonal},
  {"trmm", "trmm", "BA", "B[i,j] += A[i,k]*old B[k,j] : k<i", scaled_sides, unit_diagonal},
  {"trmm", "trmm", "CAB", "C[i,j] += a*A[i,k]*B[k,j] : k<=i", scaled_matrix, out_of_place},
  {"gemm", "gemm", "CAB", "C[i,j] += a*A[i,k]*B[k,j]", scaled_matrix},

  {"symv", "symv", "yAx", "y[i] += a*A[i,k]*x[k] : k<i;  y[i] += a*A[k,i]*x[k] : i<k; y[i] += a*A[i,i]*x[i]", scaled_vector},
  {"symv", "symv", "yAx", "y[i] += a*A[i,k]*x[k] : k<=i; y[i] += a*A[k,i]*x[k] : i<k", scaled_vector},
  {"trsv", "trsv", "xA", "x[i] -= A[i,k]*new x[k] : k<i; x[i] = x[i]/A[i,i]"},
  {"trsv", "trsv", "xA", "x[i] -= A[i,k]*new x[k] : k<i", nullptr, unit_diagonal},
  {"trmv", "trmv", "xA", "x[i] = a*A[i,i]*x[i]; x[i] += a*A[i,k]*old x[k] : k<i"},
  {"trmv", "trmv", "xA", "x[i] += A[i,k]*old x[k] : k<i", nullptr, unit_diagonal},
  {"trmv", "trmv", "yAx", "y[i] += a*A[i,k]*x[k] : k<=i", scaled_vector, out_of_place},
  {"gemv", "gemv", "yAx", "y[i] += a*A[i,k]*x[k]", scaled_vector},
  {"csr_mv", "csr_mv", "yAx", "y[i] += a*A[k]*x[column k] : k in row i", scaled_vector},
  {"syr", "syr", "Ax", "A[i,j] += a*x[i]*x[j] : j<=i"},
  {"ger", "ger", "Axy", "A[i,j] += a*x[i]*y[j]"},

  {"nrm2", "dot", "sxx", "s[] += a*x[k]*x[k] : under a root", scaled_sum},
  {"dot", "dot", "sxy", "s[] += a*x[k]*y[k]", scaled_sum},
  {"axpy", "axpy", "yx", "y[i] += a*x[i]"},
  {"scal", "scal", "x", "x[i] = a*x[i]"},
});
// clang-format on

}  // namespace

const std::vector<Operator>& library() {
  static const std::vector<Operator> operators(entries.begin(), entries.end());
  return operators;
}

}  // namespace shunt::plugin::loops
