#include "tests/backends/oracle/dense.hpp"

namespace shunt::test {

Number wide_dot(int64_t n, const Number* x, const Number* y) {
  long double real = 0, imaginary = 0;
  for (int64_t i = 0; i < n; ++i) {
    const long double x_real = x[i].real();
    real += x_real * y[i].real();
    if (x[i].imag() == 0 && y[i].imag() == 0) continue;
    const long double x_imaginary = x[i].imag();
    real -= x_imaginary * y[i].imag();
    imaginary += x_real * y[i].imag() + x_imaginary * y[i].real();
  }
  return {static_cast<double>(real), static_cast<double>(imaginary)};
}

}  // namespace shunt::test
