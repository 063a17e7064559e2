// Fortran's matmul on the descriptors of flang 19, in libshunt.so. Needs only libc.
#include <cstdlib>
#include <optional>

#include "shim/front/loop_api.hpp"

namespace shunt::loop {
namespace {

// What Shunt saves on flang's own routine.
constexpr double saved_ns_per_flop = 0.1;
constexpr double least_saved_ns = 150;

// CFI_cdesc_t, which has only `rank` dimensions.
struct Descriptor {
  struct Dimension {
    int64_t lower_bound, extent, stride_bytes;
  };
  void* base;
  size_t element_bytes;
  int32_t version;
  uint8_t rank;
  int8_t type;
  uint8_t attribute, has_addendum;
  Dimension dimensions[2];
};

constexpr int32_t known_version = 20180515;
constexpr uint8_t allocatable = 2;

std::optional<Precision> precision_of(const Descriptor& array) {
  if (array.version != known_version || array.rank < 1 || array.rank > 2) return std::nullopt;
  switch (array.type) {
    case 27: return Precision::s;
    case 28: return Precision::d;
    case 34: return Precision::c;
    case 35: return Precision::z;
    default: return std::nullopt;
  }
}

View view_of(const Descriptor& array, bool is_transposed) {
  View view{reinterpret_cast<intptr_t>(array.base), {1, 1}, {}, nullptr, {}};
  for (int i = 0; i < array.rank; ++i) {
    const int axis = is_transposed ? 1 - i : i;
    view.extent[axis] = array.dimensions[i].extent;
    view.stride[axis] = array.dimensions[i].stride_bytes;
  }
  return view;
}

bool multiply(const Source& source, Descriptor& result, const Descriptor& left, const Descriptor& right,
              bool is_transposed) {
  const std::optional<Precision> precision = precision_of(left);
  if (!precision || precision != precision_of(right) ||
      (left.rank == 1 && (right.rank == 1 || is_transposed)))
    return false;
  // A vector times a matrix is the matrix's transpose times the vector.
  const View a = left.rank == 2 ? view_of(left, is_transposed) : view_of(right, true);
  const View b = view_of(left.rank == 2 ? right : left, false);
  const int64_t m = a.extent[0], k = a.extent[1], n = b.extent[1], bytes = element_bytes(*precision);
  if (k != b.extent[0] || m < 1 || n < 1 || k < 1) return false;
  const double flops = static_cast<double>(m) * static_cast<double>(n) * static_cast<double>(k) *
                       (is_complex(*precision) ? 8 : 2);
  const double saved_ns = flops * saved_ns_per_flop;
  const LoopApi* loops = saved_ns >= least_saved_ns && has_paid_debt(saved_ns) ? open_loops() : nullptr;
  if (loops == nullptr) return false;

  // The program frees it.
  void* memory = n <= INT32_MAX ? reallocarray(nullptr, m, n * bytes) : nullptr;
  if (memory == nullptr) return false;
  const View c{reinterpret_cast<intptr_t>(memory), {m, n}, {bytes, m * bytes}, nullptr, {}};
  const int rank = left.rank + right.rank - 2;
  if (!loops->multiply(source, *precision, rank == 2 ? "gemm" : "gemv", {&c, &a, &b}, flops))
    return std::free(memory), false;
  result.base = memory;
  result.element_bytes = bytes;
  result.version = known_version;
  result.rank = rank;
  result.type = left.type;
  result.attribute = allocatable;
  result.has_addendum = 0;
  for (int i = 0; i < rank; ++i) result.dimensions[i] = {1, c.extent[i], c.stride[i]};
  return true;
}

}  // namespace
}  // namespace shunt::loop

bool shunt_loop_matmul(const shunt::loop::Source* source, void* result, const void* a, const void* b,
                       bool is_transposed) noexcept {
  using shunt::loop::Descriptor;
  const shunt::KeptErrno kept;
  return multiply(*source, *static_cast<Descriptor*>(result), *static_cast<const Descriptor*>(a),
                  *static_cast<const Descriptor*>(b), is_transposed);
}
