// Magnitudes, and OpenBLAS's sums and extremes of a vector, which is empty unless its increment is positive.
#include <cmath>
#include <functional>

#include "shim/spare/operand.hpp"

namespace shunt::spare {
namespace {

template <class T>
using Real = decltype(std::real(T{}));

template <class T>
Real<T> cabs1(T x) {
  return std::abs(std::real(x)) + std::abs(std::imag(x));
}

// asum without the magnitudes: real and imaginary parts go into one total. That is what OpenBLAS 0.3.21
// means, though on x86 its scsum and dzsum return garbage, and its ssum is wrong from 16 elements on.
template <class T>
Real<T> sum(int n, const T* data, int inc) {
  const Vector x(data, n, inc);
  Real<T> total = 0;
  for (int i = 0; i < n && inc > 0; ++i) total += std::real(x[i]) + std::imag(x[i]);
  return total;
}

template <class Value>
struct Extreme {
  Value value = 0;
  int position = 0;  // From 1, or 0 in an empty vector.

  [[nodiscard]] size_t index() const { return position > 0 ? position - 1 : 0; }
};

// The first element whose key no other beats. OpenBLAS's x86 kernels for the value alone do not check the
// increment, and can read before the array; its portable ones return 0, as this does.
template <class T, class Key, class Beats>
Extreme<Real<T>> extreme(int n, const T* data, int inc, Key key, Beats beats) {
  const Vector x(data, n, inc);
  Extreme<Real<T>> best;
  for (int i = 0; i < n && inc > 0; ++i) {
    if (i == 0 || beats(key(x[i]), best.value)) best = {key(x[i]), i + 1};
  }
  return best;
}

template <class T>
auto amax(int n, const T* x, int inc) {
  return extreme(n, x, inc, cabs1<T>, std::greater());
}

template <class T>
auto amin(int n, const T* x, int inc) {
  return extreme(n, x, inc, cabs1<T>, std::less());
}

template <class T>
auto max(int n, const T* x, int inc) {
  return extreme(n, x, inc, std::identity(), std::greater());
}

template <class T>
auto min(int n, const T* x, int inc) {
  return extreme(n, x, inc, std::identity(), std::less());
}

}  // namespace

#pragma GCC visibility push(default)
extern "C" {

float scabs1_(const Complex& x) { return cabs1(x); }
double dcabs1_(const DoubleComplex& x) { return cabs1(x); }
void scabs1sub_(const Complex& x, float& result) { result = cabs1(x); }
void dcabs1sub_(const DoubleComplex& x, double& result) { result = cabs1(x); }
float cblas_scabs1(const Complex& x) { return cabs1(x); }
double cblas_dcabs1(const DoubleComplex& x) { return cabs1(x); }

float ssum_(Int n, const float* x, Int inc) { return sum(n, x, inc); }
double dsum_(Int n, const double* x, Int inc) { return sum(n, x, inc); }
float scsum_(Int n, const Complex* x, Int inc) { return sum(n, x, inc); }
double dzsum_(Int n, const DoubleComplex* x, Int inc) { return sum(n, x, inc); }
float cblas_ssum(int n, const float* x, int inc) { return sum(n, x, inc); }
double cblas_dsum(int n, const double* x, int inc) { return sum(n, x, inc); }
float cblas_scsum(int n, const Complex* x, int inc) { return sum(n, x, inc); }
double cblas_dzsum(int n, const DoubleComplex* x, int inc) { return sum(n, x, inc); }

float samax_(Int n, const float* x, Int inc) { return amax(n, x, inc).value; }
double damax_(Int n, const double* x, Int inc) { return amax(n, x, inc).value; }
float scamax_(Int n, const Complex* x, Int inc) { return amax(n, x, inc).value; }
double dzamax_(Int n, const DoubleComplex* x, Int inc) { return amax(n, x, inc).value; }

float samin_(Int n, const float* x, Int inc) { return amin(n, x, inc).value; }
double damin_(Int n, const double* x, Int inc) { return amin(n, x, inc).value; }
float scamin_(Int n, const Complex* x, Int inc) { return amin(n, x, inc).value; }
double dzamin_(Int n, const DoubleComplex* x, Int inc) { return amin(n, x, inc).value; }
int isamin_(Int n, const float* x, Int inc) { return amin(n, x, inc).position; }
int idamin_(Int n, const double* x, Int inc) { return amin(n, x, inc).position; }
int icamin_(Int n, const Complex* x, Int inc) { return amin(n, x, inc).position; }
int izamin_(Int n, const DoubleComplex* x, Int inc) { return amin(n, x, inc).position; }
size_t cblas_isamin(int n, const float* x, int inc) { return amin(n, x, inc).index(); }
size_t cblas_idamin(int n, const double* x, int inc) { return amin(n, x, inc).index(); }
size_t cblas_icamin(int n, const Complex* x, int inc) { return amin(n, x, inc).index(); }
size_t cblas_izamin(int n, const DoubleComplex* x, int inc) { return amin(n, x, inc).index(); }

float smax_(Int n, const float* x, Int inc) { return max(n, x, inc).value; }
double dmax_(Int n, const double* x, Int inc) { return max(n, x, inc).value; }
int ismax_(Int n, const float* x, Int inc) { return max(n, x, inc).position; }
int idmax_(Int n, const double* x, Int inc) { return max(n, x, inc).position; }
size_t cblas_ismax(int n, const float* x, int inc) { return max(n, x, inc).index(); }
size_t cblas_idmax(int n, const double* x, int inc) { return max(n, x, inc).index(); }

float smin_(Int n, const float* x, Int inc) { return min(n, x, inc).value; }
double dmin_(Int n, const double* x, Int inc) { return min(n, x, inc).value; }
int ismin_(Int n, const float* x, Int inc) { return min(n, x, inc).position; }
int idmin_(Int n, const double* x, Int inc) { return min(n, x, inc).position; }
size_t cblas_ismin(int n, const float* x, int inc) { return min(n, x, inc).index(); }
size_t cblas_idmin(int n, const double* x, int inc) { return min(n, x, inc).index(); }

// Complex numbers have no order, and these four no documented meaning. OpenBLAS reads the array as n reals.
size_t cblas_icmax(int n, const float* x, int inc) { return max(n, x, inc).index(); }
size_t cblas_izmax(int n, const double* x, int inc) { return max(n, x, inc).index(); }
size_t cblas_icmin(int n, const float* x, int inc) { return min(n, x, inc).index(); }
size_t cblas_izmin(int n, const double* x, int inc) { return min(n, x, inc).index(); }

}  // extern "C"
#pragma GCC visibility pop

}  // namespace shunt::spare
