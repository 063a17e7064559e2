#include <algorithm>
#include <array>

#include "backends/library/vendor.hpp"
#include "backends/machine/cpu.hpp"
#include "backends/routine/table.hpp"

namespace shunt {
namespace {

struct Speed {
  double fixed_ns;
  double efficiency;
};

enum Family { vectors, matrix_vector, product, triangle, factorisation, eigensystem, family_count };

Family family_of(const Call& call) {
  switch (call.operation().level) {
    case Level::blas1: return vectors;
    case Level::blas2: return matrix_vector;
    case Level::blas3: return call.is(op::trsm) ? triangle : product;
    default: return call.operation().freedom == Freedom::settled ? eigensystem : factorisation;
  }
}

// clang-format off
constexpr std::array<std::array<Speed, family_count>, 5> speeds{{
    //  vectors      matrix-vector  product       triangle      factorisation eigensystem
    {{{5, 0.5},    {20, 0.5},     {40, 0.92},   {100, 0.6},   {150, 0.6},   {2000, 0.35}}},  // OpenBLAS
    {{{10, 0.5},   {25, 0.5},     {60, 0.90},   {100, 0.7},   {150, 0.7},   {2000, 0.35}}},  // MKL
    {{{30, 0.4},   {100, 0.35},   {300, 0.85},  {2000, 0.6},  {150, 0.6},   {2000, 0.35}}},  // BLIS
    {{{3, 0.06},   {10, 0.06},    {15, 0.07},   {15, 0.07},   {150, 0.3},   {2000, 0.2}}},   // reference
    {{{5, 0.5},    {20, 0.5},     {40, 0.9},    {100, 0.6},   {150, 0.6},   {2000, 0.35}}},  // other
}};
// clang-format on

}  // namespace

Demand serial_demand(Vendor vendor, const Call& call) {
  const Speed speed = speeds.at(static_cast<size_t>(vendor))[family_of(call)];
  const double bytes = bytes_of(call);
  return {.fixed_ns = speed.fixed_ns,
          .flops = flops_of(call),
          .efficiency = speed.efficiency,
          .bytes = bytes,
          .resident_bytes = bytes};
}

}  // namespace shunt
