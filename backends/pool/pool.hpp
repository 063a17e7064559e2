// Shunt's one pool of threads. It runs the tiles of one call at a time.
#pragma once

#include <link.h>

#include <cstdint>

namespace shunt {

struct Job {
  void (*run_tile)(const void* context, int tile) noexcept;
  const void* context;
  int tiles;
  int64_t tile_ns;  // a rough guess, to judge whether a sleeping or crowded-out worker is worth asking
};

// Runs every tile once, in the caller's floating-point modes, and returns when all are done. The caller runs
// tile 0 and each one that no worker has started, so it needs no worker at all: it works alone while another
// call has the pool, inside an OpenMP region, and if threads cannot be started.
void run_on_pool(const Job& job) noexcept;

template <class Tile>
void run_tiles(int tiles, int64_t tile_ns, const Tile& tile) noexcept {
  run_on_pool({[](const void* context, int index) noexcept { (*static_cast<const Tile*>(context))(index); },
               &tile, tiles, tile_ns});
}

// Whether the calling thread is one of a team in the program's own OpenMP region.
bool in_parallel_region();

// Looks for that runtime beside an object that calls the BLAS, which may be null. Uses the dynamic loader.
void find_openmp_runtime(const link_map* caller);

// For the child of a fork, which has none of the threads. It starts its own when it needs them.
void forget_pool();

}  // namespace shunt
