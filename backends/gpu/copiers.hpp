// The threads that move one call's data between the program's memory and the pinned buffers. One core copies
// at a fraction of the link's speed.
#pragma once

#include <atomic>

#include "backends/pool/pool.hpp"

namespace shunt::gpu {

class Copiers {
 public:
  // From the pool, for each copy; or those who call `help`, when the call already holds the pool.
  enum class From : uint8_t { pool, helpers };

  explicit Copiers(int threads, From from = From::pool) : threads_(threads), from_(from) {}

  // Calls `piece(index, count)` once for each of as many pieces as `bytes` are worth. For one thread at a
  // time, which needs no help to finish.
  template <class Piece>
  void divide(int64_t bytes, const Piece& piece) noexcept {
    const int count = pieces_for(bytes);
    const auto tile = [&](int index) { piece(index, count); };
    run({[](const void* context, int index) noexcept { (*static_cast<decltype(&tile)>(context))(index); },
         &tile, count, bytes / count / copied_bytes_per_ns});
  }

  // Takes pieces until `dismiss`.
  void help() noexcept;
  void dismiss() noexcept { dismissed_ = true; }

  static constexpr int copied_bytes_per_ns = 8;  // by one core; an estimate

 private:
  int pieces_for(int64_t bytes) const;
  void run(const Job& job) noexcept;
  bool take_piece() noexcept;

  int threads_;
  From from_;
  const Job* job_ = nullptr;  // valid for whoever has claimed a piece
  std::atomic<int> unclaimed_{0}, unfinished_{0};
  std::atomic<bool> dismissed_{false};
};

}  // namespace shunt::gpu
