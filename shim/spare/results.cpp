// Other ways to get the result of a standard function: through a last argument, from Netlib's *sub_ wrappers,
// and by value, from OpenBLAS's complex CBLAS dot products.
#include "shim/spare/operand.hpp"

namespace shunt::spare {

using Array = const void*;
// C's complex types, which are what gfortran returns.
using ComplexResult = __complex__ float;
using DoubleComplexResult = __complex__ double;

template <class Result>
using OfOneVector = Result(Int n, Array x, Int inc);
template <class Result>
using OfTwoVectors = Result(Int n, Array x, Int incx, Array y, Int incy);

extern "C" {
OfOneVector<float> sasum_, scasum_, snrm2_, scnrm2_;
OfOneVector<double> dasum_, dzasum_, dnrm2_, dznrm2_;
OfOneVector<int> isamax_, idamax_, icamax_, izamax_;
OfTwoVectors<float> sdot_;
OfTwoVectors<double> ddot_, dsdot_;
OfTwoVectors<ComplexResult> cdotc_, cdotu_;
OfTwoVectors<DoubleComplexResult> zdotc_, zdotu_;
float sdsdot_(Int n, const float& start, Array x, Int incx, Array y, Int incy);
}

#pragma GCC visibility push(default)
extern "C" {

void sasumsub_(Int n, Array x, Int inc, float& result) { result = sasum_(n, x, inc); }
void dasumsub_(Int n, Array x, Int inc, double& result) { result = dasum_(n, x, inc); }
void scasumsub_(Int n, Array x, Int inc, float& result) { result = scasum_(n, x, inc); }
void dzasumsub_(Int n, Array x, Int inc, double& result) { result = dzasum_(n, x, inc); }

void snrm2sub_(Int n, Array x, Int inc, float& result) { result = snrm2_(n, x, inc); }
void dnrm2sub_(Int n, Array x, Int inc, double& result) { result = dnrm2_(n, x, inc); }
void scnrm2sub_(Int n, Array x, Int inc, float& result) { result = scnrm2_(n, x, inc); }
void dznrm2sub_(Int n, Array x, Int inc, double& result) { result = dznrm2_(n, x, inc); }

void isamaxsub_(Int n, Array x, Int inc, int& result) { result = isamax_(n, x, inc); }
void idamaxsub_(Int n, Array x, Int inc, int& result) { result = idamax_(n, x, inc); }
void icamaxsub_(Int n, Array x, Int inc, int& result) { result = icamax_(n, x, inc); }
void izamaxsub_(Int n, Array x, Int inc, int& result) { result = izamax_(n, x, inc); }

void sdotsub_(Int n, Array x, Int incx, Array y, Int incy, float& result) {
  result = sdot_(n, x, incx, y, incy);
}
void ddotsub_(Int n, Array x, Int incx, Array y, Int incy, double& result) {
  result = ddot_(n, x, incx, y, incy);
}
void dsdotsub_(Int n, Array x, Int incx, Array y, Int incy, double& result) {
  result = dsdot_(n, x, incx, y, incy);
}
void cdotcsub_(Int n, Array x, Int incx, Array y, Int incy, ComplexResult& result) {
  result = cdotc_(n, x, incx, y, incy);
}
void cdotusub_(Int n, Array x, Int incx, Array y, Int incy, ComplexResult& result) {
  result = cdotu_(n, x, incx, y, incy);
}
void zdotcsub_(Int n, Array x, Int incx, Array y, Int incy, DoubleComplexResult& result) {
  result = zdotc_(n, x, incx, y, incy);
}
void zdotusub_(Int n, Array x, Int incx, Array y, Int incy, DoubleComplexResult& result) {
  result = zdotu_(n, x, incx, y, incy);
}
void sdsdotsub_(Int n, const float& start, Array x, Int incx, Array y, Int incy, float& result) {
  result = sdsdot_(n, start, x, incx, y, incy);
}

ComplexResult cblas_cdotc(int n, Array x, int incx, Array y, int incy) { return cdotc_(n, x, incx, y, incy); }
ComplexResult cblas_cdotu(int n, Array x, int incx, Array y, int incy) { return cdotu_(n, x, incx, y, incy); }
DoubleComplexResult cblas_zdotc(int n, Array x, int incx, Array y, int incy) {
  return zdotc_(n, x, incx, y, incy);
}
DoubleComplexResult cblas_zdotu(int n, Array x, int incx, Array y, int incy) {
  return zdotu_(n, x, incx, y, incy);
}

}  // extern "C"
#pragma GCC visibility pop

}  // namespace shunt::spare
