// Each of these was seen in OpenBLAS 0.3.21 or BLIS 0.9, most with operands that end at a guard page.
#include "backends/library/vendor.hpp"
#include "backends/routine/table.hpp"

namespace shunt {
namespace {

bool openblas_has_defect(const Call& call) {
  // Without right-hand sides its gesv returns at once, where LAPACK's still factors A.
  if (call.is(op::gesv)) return call.k == 0;
  if (!is_complex(call.precision())) return false;
  // Its complex gemv reads one step past x. These routines hand that kernel the end of an operand.
  if (call.is(op::gemv)) return call.trans_a == 'N';
  if (call.is(op::trsv)) return call.trans_a == 'N' && call.uplo == 'U';
  if (call.is(op::heevd)) return call.uplo == 'U';
  if (call.is(op::symv)) return true;
  // So does its dot product, where there is a stride.
  if (call.is(op::dot) || call.is(op::dotc)) return call.x().ld != 1 || call.y().ld != 1;
  // Its Cooper Lake kernel for scasum gives a wrong sum, as for 65 elements.
  return call.is(op::asum);
}

}  // namespace

bool has_defect(Vendor vendor, const Call& call) {
  if (vendor == Vendor::openblas) return openblas_has_defect(call);
  // Its AVX2 kernels for small sgemm read past their operands, and the splits of other routines call sgemm.
  return vendor == Vendor::blis && call.operation().level == Level::blas3 && call.precision() == Precision::s;
}

// By shifting the operands of random calls, with AVX2 and AVX-512. MKL's QR and eigenvalues use its norm.
bool bits_follow_alignment(Vendor vendor, const Call& call) {
  if (vendor == Vendor::openblas) return call.is(op::asum) && call.x().ld == 1;
  return vendor == Vendor::mkl && !is_stage(*call.routine) &&
         (call.is(op::nrm2) || call.is(op::geqrf) || call.job != 0);
}

}  // namespace shunt
