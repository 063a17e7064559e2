// The kernels of one element type, SHUNT_ELEMENT, for one vector unit, SHUNT_UNIT.
#include "backends/native/kernels/panels.hpp"
#include "backends/native/kernels/shared_gemm.hpp"
#include "backends/native/kernels/triangular.hpp"

namespace shunt::native {

template <>
const Kernels<SHUNT_ELEMENT>& kernels_for<VectorUnit::SHUNT_UNIT, SHUNT_ELEMENT>() {
  using T = SHUNT_ELEMENT;
  namespace here = HWY_NAMESPACE;
  static constexpr Kernels<T> table{.dot = here::dot<T, false>,
                                    .dotc = here::dot<T, parts<T> == 2>,
                                    .nrm2 = here::nrm2<T>,
                                    .asum = here::asum<T>,
                                    .axpy = here::axpy<T>,
                                    .copy = here::copy<T>,
                                    .scal = here::scal<T>,
                                    .real_scal = here::real_scal<T>,
                                    .apply_beta = here::apply_beta<T>,
                                    .gemv = here::gemv<T>,
                                    .ger = here::ger<T>,
                                    .symv = here::symv<T>,
                                    .syr = here::syr<T>,
                                    .trmv = here::triangle_on_vector<T, false>,
                                    .trsv = here::triangle_on_vector<T, true>,
                                    .gemm = here::gemm<T>,
                                    .sparse_gemm = here::sparse_gemm<T>,
                                    .deal_gemm = here::deal_gemm<T>,
                                    .gemm_from_lanes = here::gemm_from_lanes<T>,
                                    .triangular = here::triangular<T>,
                                    .pack_a = here::pack_a<T>,
                                    .pack_b = here::pack_b<T>,
                                    .triangular_and_pack = here::triangular_base<T>,
                                    .gemm_packed = here::gemm_packed<T>,
                                    .pivot_of = here::pivot_of<T>,
                                    .divide = here::divide<T>,
                                    .small_cholesky = here::small_cholesky<T>,
                                    .narrow_lu = here::narrow_lu<T>};
  return table;
}

}  // namespace shunt::native
