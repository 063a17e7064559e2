// Priors, fitted by eye to OpenBLAS 0.3.21, BLIS 0.9 and MKL 2026 on Zen 5, and to MKL's lead on Skylake-SP.
#include <algorithm>
#include <array>
#include <cstdlib>

#include "backends/library/vendor.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/routine/strides.hpp"
#include "backends/system/text.hpp"

namespace shunt {
namespace {

struct Speed {
  double fixed_ns;
  double efficiency;     // on large operands
  double half_size = 0;  // the smallest dimension at which it reaches half of that
};

enum Family {
  vectors,
  norm,
  matrix_vector,
  product,
  update,
  triangle,
  factorisation,
  eigensystem,
  family_count
};
using Speeds = std::array<Speed, family_count>;

Family family_of(const Call& call) {
  switch (call.operation().level) {
    case Level::blas1: return call.is(op::nrm2) ? norm : vectors;
    case Level::blas2: return matrix_vector;
    case Level::blas3:
      return call.is(op::trsm) ? triangle : call.side == 0 && call.uplo != 0 ? update : product;
    default: return call.operation().freedom == Freedom::settled ? eigensystem : factorisation;
  }
}

// clang-format off
//                       vectors   norm        mat-vec     product      update           triangle         factorisation    eigensystem
constexpr Speeds openblas{{{5, 1},   {5, 0.04},  {20, 1},    {100, 0.75}, {150, 0.75, 40}, {150, 0.55, 15}, {200, 0.6, 180}, {2000, 0.55, 450}}};
constexpr Speeds mkl     {{{10, 1},  {15, 0.5},  {25, 1},    {60, 0.8},   {150, 0.8, 30},  {100, 0.8, 8}  , {150, 0.7, 70},  {2000, 0.55, 300}}};
// Without Intel's name on the processor, it leaves AVX-512 unused.
constexpr Speeds slow_mkl{{{10, 0.2}, {15, 0.02}, {25, 0.25}, {100, 0.42}, {400, 0.35, 60}, {100, 0.4, 60}, {150, 0.35, 80}, {2000, 0.25, 130}}};
constexpr Speeds blis    {{{50, 1},  {50, 0.02}, {60, 0.8},  {2500, 0.78, 20}, {3500, 0.7, 60}, {5000, 0.6, 200}, {200, 0.6, 180}, {2000, 0.55, 450}}};
constexpr Speeds netlib  {{{3, 0.04}, {5, 0.02},  {10, 0.05}, {15, 0.05},  {15, 0.04},      {15, 0.05},      {200, 0.05, 10}, {2000, 0.05, 30}}};
// clang-format on

const Speeds& speeds_of(Vendor vendor) {
  switch (vendor) {
    case Vendor::mkl: return is_intel() ? mkl : slow_mkl;
    case Vendor::blis: return blis;
    case Vendor::reference: return netlib;
    default: return openblas;
  }
}

bool openblas_uses_avx512() {
  static const bool uses = [] {
    const char* setting = secure_getenv("OPENBLAS_CORETYPE");
    const std::string core = lower_case(setting != nullptr ? setting : "skylakex");
    return vector_unit() == VectorUnit::avx512 &&
           (core == "skylakex" || core == "cooperlake" || core == "sapphirerapids");
  }();
  return uses;
}

// OpenBLAS's own rule for its small AVX-512 kernels.
bool multiplies_in_place(const Call& call) {
  const bool inner_products = call.trans_a != 'N' && call.trans_b == 'N';
  return call.is(op::gemm) && !is_complex(call.precision()) &&
         shunt::product(call.m, call.n, call.k) <= 1e6 &&
         (!inner_products || (call.m * call.n <= 1200 && call.k >= 32)) && openblas_uses_avx512();
}

}  // namespace

Demand serial_demand(Vendor vendor, const Call& call) {
  const Speed speed = speeds_of(vendor)[family_of(call)];
  const double bytes = bytes_of(call);
  // No library's arithmetic shows beside the wait for such elements.
  if (far_elements(call) > 0) return {speed.fixed_ns + far_elements_ns(call), 0, 1, bytes, bytes};
  Demand demand{speed.fixed_ns, flops_of(call), speed.efficiency, bytes, bytes};
  const int64_t order = call.side != 0 ? op::side_order(call)
                        : call.m > 0   ? std::min(call.m, call.n)
                                       : call.n;
  demand.efficiency /= 1 + speed.half_size / static_cast<double>(std::max<int64_t>(order, 1));
  if (call.operation().level != Level::blas3 || vendor == Vendor::reference) return demand;

  if (vendor == Vendor::openblas && multiplies_in_place(call)) return {25, demand.flops, 0.95, bytes, bytes};
  if (vendor == Vendor::openblas && vector_unit() == VectorUnit::avx512 && !openblas_uses_avx512())
    demand.efficiency *= 0.6;
  // With AVX-512, BLIS 0.9 has only plain loops for complex products.
  if (vendor == Vendor::blis && vector_unit() == VectorUnit::avx512 && is_complex(call.precision()))
    demand.efficiency *= 0.25;
  // Packing reads the inputs, writes them and reads them again. MKL skips it where it does not pay.
  const Extents extents = call.operation().extents(call);
  const double output_bytes =
      shunt::product(extents.c.rows, extents.c.columns, element_bytes(call.precision()));
  demand.bytes += (bytes - output_bytes) * (&speeds_of(vendor) == &mkl ? 0.5 : 2);
  return demand;
}

}  // namespace shunt
