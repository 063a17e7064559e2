// The spectral kernels of every element type, for one vector unit, SHUNT_UNIT.
#include "backends/native/kernels/bulge.hpp"
#include "backends/native/kernels/poles.hpp"

namespace shunt::native {

template <class T>
static constexpr decltype(SpectralKernels<T>::pencil_sweep) pencil_sweep_for() {
  if constexpr (parts<T> == 1) return HWY_NAMESPACE::chase_pencil_bulge<T>;
  return nullptr;
}

template <VectorUnit unit, class T>
const SpectralKernels<T>& spectral_kernels_for() {
  using R = RealOf<T>;
  namespace here = HWY_NAMESPACE;
  static constexpr SpectralKernels<T> table{.tile_rows = here::tile_rows<T>,
                                            .apply_chains = here::apply_chains<T>,
                                            .transpose = here::transpose<T>,
                                            .sweep = here::chase_bulge<T>,
                                            .pencil_sweep = pencil_sweep_for<T>(),
                                            .pole_sums = here::pole_sums,
                                            .exact_weights = here::exact_weights,
                                            .pole_terms = here::pole_terms,
                                            .scaled_copy = here::scaled_copy<R>,
                                            .sturm_width = here::sturm_vectors * here::lanes<R>,
                                            .sturm_counts = here::sturm_counts<R>};
  return table;
}

template const SpectralKernels<float>& spectral_kernels_for<VectorUnit::SHUNT_UNIT, float>();
template const SpectralKernels<double>& spectral_kernels_for<VectorUnit::SHUNT_UNIT, double>();
template const SpectralKernels<std::complex<float>>&
spectral_kernels_for<VectorUnit::SHUNT_UNIT, std::complex<float>>();
template const SpectralKernels<std::complex<double>>&
spectral_kernels_for<VectorUnit::SHUNT_UNIT, std::complex<double>>();

}  // namespace shunt::native
