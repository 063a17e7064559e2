// The first guess at a sparse product's time, on a card and on the CPU beside it. As in ../cost.hpp, nothing
// here has been measured.
#pragma once

#include <span>

#include "backends/gpu/cost.hpp"
#include "backends/gpu/side_by_side.hpp"
#include "backends/gpu/sparse/parts.hpp"

namespace shunt::gpu {

// Opening cuSPARSE and loading its first kernels.
inline constexpr double sparse_start_up_ns = 3e8;

struct RowDivision : Sides {
  Part card;  // the CPU has the other rows
};

// For products of one matrix with one number of vectors.
struct SparseEstimates {
  Rates rates;
  Part whole;
  double far_share = 0;  // as in the profile
  int64_t vectors = 1;

  int copiers(const Part& part, int threads) const;

  // With X and Y on their way.
  double card_ns(const Part& part, int copiers) const;

  // Merging the whole matrix's repeats, and sending the part.
  double conversion_ns(const Part& part) const;

  // The one of these growing parts with which both sides end soonest.
  RowDivision divide(std::span<const Part> parts, int threads, double cpu_lag) const;
};

}  // namespace shunt::gpu
