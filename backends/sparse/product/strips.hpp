// Runs of rows of about equal work, and how the tiles of the pool share them.
#pragma once

#include <atomic>
#include <vector>

#include "backends/sparse/matrix.hpp"
#include "backends/system/callback.hpp"

namespace shunt::sparse {

struct Strip {
  int64_t first_row, last_row;  // the last is not in it
  int64_t work;                 // multiplications
};

struct Division {
  std::vector<Strip> strips;
  int64_t work = 0;
  int64_t most_row_work = 0;  // no row has more
  int tiles = 1;              // that the work can keep busy
};

// Reads A's indices and the lengths of B's rows. Throws std::bad_alloc.
Division divide_rows(const Csr& a, const Csr& b, int threads);

// Hands out pieces of work to the tiles of the pool. A tile starts with a share of its own, so that tiles
// fault in different pages, and then helps with the others'.
class Dealer {
 public:
  // Throws std::bad_alloc.
  explicit Dealer(int tiles) : shares_(tiles) {}

  // Calls `work(tile, piece)` once for each piece. It takes no memory.
  void deal(int64_t pieces, int64_t rough_ns, Callback<void(int tile, int64_t piece)> work);

 private:
  struct alignas(64) Share {
    std::atomic<int64_t> next;
    int64_t end;
  };
  std::vector<Share> shares_;
};

}  // namespace shunt::sparse
