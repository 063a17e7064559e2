// A level 3 call as a list of blocks of its output, each made by a few steps. A step is a level 3 call on
// tiles in the program's memory, so the CPU can take over at any block. Nothing here allocates.
#pragma once

#include <array>

#include "backends/split/slice.hpp"

namespace shunt::gpu {

class Tiling {
 public:
  // No size of the call is 0. No tile is larger than `tile_bytes`, and the order of the blocks reuses tiles
  // well if `cache_bytes` of them are kept. The steps of a block depend on the call and `tile_bytes` alone.
  Tiling(const Call& call, int64_t tile_bytes, int64_t cache_bytes);
  Tiling(const Tiling&) = delete;

  const Call& call() const { return call_; }

  // Blocks have to be made in order: trsm reads earlier ones, and trmm what later ones held at the start.
  int64_t blocks() const { return rows_.count * columns_.count; }

  // None for a block outside the output's triangle.
  int64_t steps(int64_t block) const;

  // It points into this object.
  Call step(int64_t block, int64_t index) const;

 private:
  struct Axis {
    int64_t length = 0, edge = 0, count = 0;
    Range operator[](int64_t index) const;
  };
  struct Place {
    int64_t row, column;
  };
  // Real or complex alike.
  struct alignas(16) Scalar {
    std::array<char, 16> bytes{};
  };

  Place place_of(int64_t block) const;
  bool uses_earlier_tiles() const;
  Range terms_of(Place place) const;
  Call product(const Call& whole, Place place, int64_t term) const;
  Call sided_step(Place place, int64_t term) const;
  Call triangular_step(Place place, int64_t index) const;
  Call update_step(Place place, int64_t index) const;

  Call call_;
  const Routine* gemm_;
  Axis rows_, columns_, inner_;
  int64_t group_;  // blocks side by side that share one pass over A
  Scalar alpha_, conjugate_alpha_, beta_, one_, minus_one_;
};

// The operand that a level 3 call writes.
constexpr Arg output_of(const Call& call) { return call.operation().args.has(Arg::c) ? Arg::c : Arg::b; }

}  // namespace shunt::gpu
