#include "backends/gpu/copiers.hpp"

#include <sched.h>

#include <algorithm>

namespace shunt::gpu {
namespace {

// About 16 us of copying, against a fork and join of under 1 us.
constexpr int64_t least_piece_bytes = 128 << 10;

}  // namespace

int Copiers::pieces_for(int64_t bytes) const {
  return static_cast<int>(std::clamp<int64_t>(bytes / least_piece_bytes, 1, threads_));
}

void Copiers::run(const Job& job) noexcept {
  if (from_ == From::pool) return run_on_pool(job);
  job_ = &job;
  unfinished_ = job.tiles;
  unclaimed_ = job.tiles;
  while (unfinished_ > 0) {
    if (!take_piece()) sched_yield();
  }
  job_ = nullptr;
}

void Copiers::help() noexcept {
  while (!dismissed_) {
    if (!take_piece()) sched_yield();
  }
}

bool Copiers::take_piece() noexcept {
  int left = unclaimed_;
  if (left == 0 || !unclaimed_.compare_exchange_strong(left, left - 1)) return false;
  job_->run_tile(job_->context, left - 1);
  --unfinished_;
  return true;
}

}  // namespace shunt::gpu
