// The ways to run a call as tiles. Each returns false, with nothing changed, if it lacks memory.
#pragma once

#include "backends/routine/operation.hpp"
#include "backends/split/split.hpp"

namespace shunt {

struct Cut {
  const SerialBackend& backend;
  Arg axis;
  int threads;
  bool strips;  // each thread works through its tile in strips that stay in its cache
};

// How much of `axis` one strip of a gemm takes.
int64_t strip_length(const Call& call, Arg axis);

// Whether parts of `axis` add up to one output, rather than each having its own.
bool is_reduction(const Call& call, Arg axis);

// Each tile has its own part of the output.
bool run_apart(const Cut& cut, const Call& call);

// Each tile has a partial sum, and they are added in order.
bool run_and_add(const Cut& cut, const Call& call);

// A rank-k update by columns of C: for each tile, a small update on the diagonal and a gemm beside it.
bool run_triangle(const Cut& cut, const Call& call);

// A gemm in rectangles, as many as there are threads.
bool run_grid(const Cut& cut, const Call& call);

// The rows of that grid that make its tiles the most square.
int grid_rows(const Call& call, int threads);

}  // namespace shunt
