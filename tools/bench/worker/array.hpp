// Memory for an operand, with its elements read and written as complex doubles whatever the precision.
#pragma once

#include <complex>
#include <cstddef>
#include <memory>
#include <vector>

#include "backends/routine/operation.hpp"

namespace shunt::tools {

using Number = std::complex<double>;

// Tightly stored columns. It does not own them.
struct Array {
  std::byte* data = nullptr;
  Precision precision = Precision::d;
  Extent extent{};

  int64_t size() const { return extent.rows * extent.columns; }
  size_t bytes() const { return size() * element_bytes(precision); }

  Number operator[](int64_t i) const {
    return with_element_type(precision,
                             [&]<class T>(T) { return Number(reinterpret_cast<const T*>(data)[i]); });
  }

  // A real array drops the imaginary part.
  void set(int64_t i, Number value) const {
    with_element_type(precision, [&]<class T>(T) {
      if constexpr (std::is_floating_point_v<T>) {
        reinterpret_cast<T*>(data)[i] = static_cast<T>(value.real());
      } else {
        reinterpret_cast<T*>(data)[i] = T(value);
      }
    });
  }
};

inline constexpr size_t cache_line_bytes = 64;

// Owns zeroed blocks. Where a block starts within its page depends only on how many came before, so that
// all contestants meet the same alignment and cache conflicts, whatever else their heaps hold.
class Arena {
 public:
  std::byte* allocate(size_t bytes) {
    constexpr size_t page_bytes = 4096;
    constexpr size_t step_bytes = 21 * cache_line_bytes;  // about a third of a page
    const size_t offset = blocks_.size() * step_bytes % page_bytes;
    // A page to spare, since some kernels read a little past their operands.
    std::byte* block = blocks_.emplace_back(bytes + 2 * page_bytes).data();
    return block + (offset - reinterpret_cast<uintptr_t>(block)) % page_bytes;
  }

  Array allocate(Precision precision, Extent extent) {
    return {allocate(Array{nullptr, precision, extent}.bytes()), precision, extent};
  }

 private:
  std::vector<std::vector<std::byte>> blocks_;
};

}  // namespace shunt::tools
