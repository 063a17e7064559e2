#include "backends/pool/pool.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <memory>
#include <vector>

#include "backends/machine/job.hpp"
#include "backends/machine/topology.hpp"
#include "backends/pool/worker.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"

namespace shunt {
namespace {

// A tile shorter than a wake-up is over before a sleeping worker arrives.
constexpr int64_t worth_waking_ns = 40'000;
// On a crowded core, a worker that loses its time slice holds the caller up for milliseconds.
constexpr int64_t worth_crowding_ns = 1'000'000;

std::atomic<bool> pool_is_held{false};

class Pool {
 public:
  // Offers tiles 1 and up, runs the rest, and waits.
  void run(const Job& job) {
    if (static_cast<int>(workers_.size()) < job.tiles - 1 && !exhausted_)
      unnoticed([&] { grow(job.tiles - 1); });
    const int helpers = std::min(job.tiles - 1, static_cast<int>(workers_.size()));
    const FloatState modes = FloatState::current().quiet();
    std::bitset<most_threads> given;
    int64_t time_ns = 0;
    for (int i = 0; i < helpers; ++i) {
      Worker& worker = *workers_[i];
      if (worker.asleep() || worker.retired()) {
        if (time_ns == 0) time_ns = now_ns();
        if (!worker.retired()) worker.keep_off(sched_getcpu());
        if (!worth_waking(worker, job, time_ns)) continue;
        if (worker.retired()) unnoticed([&] { worker.start(); });
        if (worker.retired()) continue;
      }
      worker.offer(job, i + 1, modes);
      given.set(i);
    }
    job.run_tile(job.context, 0);
    for (int i = job.tiles - 2; i >= 0; --i) {
      if (given[i] && !workers_[i]->take_back()) continue;
      given.reset(i);
      job.run_tile(job.context, i + 1);
    }
    FloatState raised = modes;
    for (int i = 0; i < helpers; ++i) {
      if (given[i]) raised = raised.with_flags_of(workers_[i]->finish());
    }
    const FloatState own = FloatState::current();
    if (own.with_flags_of(raised) != own) own.with_flags_of(raised).install();
    if (time_ns != 0) last_sleepy_job_ns_ = now_ns();
  }

 private:
  // Short jobs wake a worker only when they come close enough together to keep it awake.
  bool worth_waking(const Worker& worker, const Job& job, int64_t time_ns) const {
    if (worker.crowded(time_ns)) return job.tile_ns >= worth_crowding_ns;
    return job.tile_ns >= worth_waking_ns || time_ns - last_sleepy_job_ns_ < spin_ns / 2;
  }

  void grow(size_t count) noexcept {
    try {
      if (seats_.empty()) arrange_seats();
      workers_.reserve(count);
      while (workers_.size() < count && !exhausted_) {
        const Chiplet& chiplet = chiplets_[seats_[(workers_.size() + 1) % seats_.size()]];
        auto worker = std::make_unique<Worker>(chiplet.cpus, pool_is_held);
        exhausted_ = !worker->start();
        if (!exhausted_) workers_.push_back(std::move(worker));
      }
    } catch (const std::exception&) {
      exhausted_ = true;
    }
    log(LogLevel::info, "the pool has %zu workers on %zu chiplets", workers_.size(), chiplets_.size());
  }

  // Seat 0 is the caller's, who is never bound.
  void arrange_seats() {
    cpu_set_t allowed{};
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0) throw std::exception();
    chiplets_ = find_chiplets(allowed);
    const MpiPlace place = mpi_place();
    const int cpu = sched_getcpu();
    const auto home =
        std::ranges::find_if(chiplets_, [&](const Chiplet& c) { return CPU_ISSET(cpu, &c.cpus); });
    // Ranks that share one mask start on different chiplets, wherever they happen to be running now.
    seats_ = seating_order(chiplets_, place.local_ranks > 1
                                          ? place.local_rank * chiplets_.size() / place.local_ranks
                                          : home - chiplets_.begin());
  }

  std::vector<Chiplet> chiplets_;
  std::vector<size_t> seats_;
  std::vector<std::unique_ptr<Worker>> workers_;
  bool exhausted_ = false;
  int64_t last_sleepy_job_ns_ = 0;
};

Pool* pool = nullptr;  // never destroyed, as its threads may outlive exit handlers
std::atomic<int (*)()> omp_in_parallel{nullptr};

}  // namespace

void run_on_pool(const Job& job) noexcept {
  if (job.tiles > 1 && !in_parallel_region() && !pool_is_held.exchange(true, std::memory_order_acquire)) {
    if (pool == nullptr) pool = new (std::nothrow) Pool;
    const bool exists = pool != nullptr;
    if (exists) pool->run(job);
    pool_is_held.store(false, std::memory_order_release);
    if (exists) return;
  }
  for (int tile = 0; tile < job.tiles; ++tile) job.run_tile(job.context, tile);
}

bool in_parallel_region() {
  const auto ask = omp_in_parallel.load(std::memory_order_relaxed);
  return ask != nullptr && ask() != 0;
}

void find_openmp_runtime(const link_map* caller) {
  if (omp_in_parallel != nullptr) return;
  void* symbol = caller != nullptr ? symbol_near(caller, "omp_in_parallel") : nullptr;
  if (symbol == nullptr) symbol = symbol_from(RTLD_DEFAULT, "omp_in_parallel");
  if (symbol == nullptr) return;
  pin(object_at(symbol));
  omp_in_parallel = reinterpret_cast<int (*)()>(symbol);
}

void forget_pool() {
  pool = nullptr;
  pool_is_held = false;
}

}  // namespace shunt
