#include "tests/backends/oracle/dense.hpp"

#include <algorithm>
#include <limits>

namespace shunt::test {
namespace {

template <class Real>
std::complex<Real> dot_in(int64_t n, const Number* x, const Number* y) {
  Real real = 0, imaginary = 0;
  for (int64_t i = 0; i < n; ++i) {
    const Real x_real = x[i].real();
    real += x_real * y[i].real();
    if (x[i].imag() == 0 && y[i].imag() == 0) continue;
    const Real x_imaginary = x[i].imag();
    real -= x_imaginary * y[i].imag();
    imaginary += x_real * y[i].imag() + x_imaginary * y[i].real();
  }
  return {real, imaginary};
}

}  // namespace

Number wide_dot(int64_t n, const Number* x, const Number* y) {
  constexpr bool is_software = std::numeric_limits<long double>::digits > 64;
  if (!is_software) return Number(dot_in<long double>(n, x, y));
  constexpr int64_t run = 32;
  if (n <= run) return dot_in<double>(n, x, y);
  std::complex<long double> sum = 0;
  for (int64_t i = 0; i < n; i += run) sum += dot_in<double>(std::min(run, n - i), x + i, y + i);
  return Number(sum);
}

}  // namespace shunt::test
