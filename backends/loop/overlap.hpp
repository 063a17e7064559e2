// Whether the views of a nest lie as their roles demand.
#pragma once

#include <span>

#include "backends/loop/view.hpp"

namespace shunt::loop {

// All the bytes of a view without a table: runs of `bytes`, from `low` on, at strides that are not negative.
struct Footprint {
  uintptr_t low, high;  // `high` is past the end
  std::array<uint64_t, 2> stride,
      reach;  // a reach is the stride times the extent less 1, and 0 with its stride
  uint64_t bytes;
};

// False if an extent is below 1, or the addresses would wrap.
bool find_footprint(const View& view, uint64_t element_bytes, Footprint& footprint);

// Exact for blocks of one matrix, and for interleaved arrays. Where it cannot tell, they do.
bool may_overlap(const Footprint& one, const Footprint& other);

// What a nest's steps say of its views, one bit a view, beyond their roles.
struct Reach {
  uint64_t unchecked = 0;              // their extents mean nothing
  uint64_t strict = 0, upper = 0;      // only the lines of such a strict triangle exist
  std::span<const View> read_bytes{};  // further memory that is read, in elements of one byte
};

inline constexpr size_t most_further_views = 8;

// Whether no written view overlaps itself, another view that is not covered, or a table. False too if memory
// runs out.
bool lie_apart(std::span<const View> views, const Role* roles, const Reach& reach) noexcept;

}  // namespace shunt::loop
