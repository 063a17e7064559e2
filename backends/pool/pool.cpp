#include "backends/pool/pool.hpp"
#include "backends/pool/affordable.hpp"

#include <dlfcn.h>
#include <unistd.h>

#include <algorithm>
#include <bitset>
#include <cstdlib>
#include <cstring>
#include <memory>
#include <vector>

#include "backends/library/chiplets.hpp"
#include "backends/machine/job.hpp"
#include "backends/machine/load.hpp"
#include "backends/pool/lease.hpp"
#include "backends/pool/loader_lock.hpp"
#include "backends/pool/worker.hpp"
#include "backends/system/allowance.hpp"
#include "backends/system/clock.hpp"
#include "backends/system/loader.hpp"
#include "backends/system/log.hpp"
#include "backends/system/on_jump.hpp"

namespace shunt {
namespace {

// A tile shorter than a wake-up is over before a sleeping worker arrives.
constexpr int64_t worth_waking_ns = 40'000;
// On a crowded core, a worker that loses its time slice holds the caller up for milliseconds.
constexpr int64_t worth_crowding_ns = 1'000'000;

// Opening hwloc and reading the machine takes 1.5 ms on two cores, and 16 ms on a server.
constexpr int64_t worth_reading_machine_ns = 100'000'000;

std::atomic<bool> pool_is_held{false};
int forks = 0;

}  // namespace

class Pool {
 public:
  // Null if the machine cannot be read.
  const Seating* seating(int64_t work_ns) noexcept {
    const bool is_due = unpaid_ns_ > 0 && (unpaid_ns_ -= work_ns) <= 0;
    if (is_due) seating_ = nullptr;
    if (seating_ == nullptr ? is_due || !exhausted_ : follows_caller_ && !CPU_ISSET(sched_getcpu(), home_))
      unnoticed([&] { arrange_seats(); });
    return seating_;
  }

  Worker* worker(int seat) const {
    return seat > 0 && seat <= static_cast<int>(workers_.size()) ? workers_[seat - 1].get() : nullptr;
  }

  size_t claimed_bytes() const { return workers_.size() * worker_bytes; }

  // Offers tiles 1 and up, runs the rest, and waits.
  void run(const Job& job) {
    const int helpers = workers_up_to(std::min(job.tiles, spare_cores()) - 1);
    const FloatState modes = FloatState::current().quiet();
    std::bitset<most_threads> given;
    int64_t time_ns = 0;
    tile_ns_ = job.tile_ns;
    const OnJump on_jump([](void* self) { static_cast<Pool*>(self)->abandon(); }, this);
    for (int i = 0; i < helpers; ++i) given[i] = offer(job, i + 1, modes, time_ns);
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
    raise_flags_of(raised);
    if (time_ns != 0) last_sleepy_job_ns_ = now_ns();
  }

  bool send_ahead(const Job& job, FloatState modes) {
    int64_t time_ns = 0;
    return workers_up_to(1) == 1 && offer(job, 1, modes.quiet(), time_ns);
  }

  void join() {
    if (!workers_[0]->take_back()) raise_flags_of(workers_[0]->finish());
  }

 private:
  // A signal handler is about to jump out of the job, whose tiles use the caller's stack and arrays. Some
  // workers may wait for ever for the caller's share, so the next job gets new ones.
  void abandon() {
    constexpr int64_t least_patience_ns = 5'000'000'000, error_of_guesses = 100;
    const int64_t patience_ns = std::max(least_patience_ns, tile_ns_ * error_of_guesses);
    unnoticed([&] {
      wait_until([&] { return std::ranges::all_of(workers_, [](auto& each) { return each->dismiss(); }); },
                 patience_ns);
    });
    forget_pool();
  }

  static void raise_flags_of(FloatState raised) {
    const FloatState own = FloatState::current();
    if (own.with_flags_of(raised) != own) own.with_flags_of(raised).install();
  }

  int workers_up_to(int wanted) {
    if (static_cast<int>(workers_.size()) < wanted && !exhausted_) unnoticed([&] { grow(wanted); });
    return std::min(wanted, static_cast<int>(workers_.size()));
  }

  // `time_ns` is 0 until a worker has been found asleep.
  bool offer(const Job& job, int seat, FloatState modes, int64_t& time_ns) {
    Worker& worker = *workers_[seat - 1];
    worker.bind(cpus_of(seat));
    if (worker.asleep() || worker.retired()) {
      if (time_ns == 0) time_ns = now_ns();
      if (!worker.retired()) worker.keep_off(sched_getcpu());
      if (!worth_waking(worker, job, time_ns)) return false;
      if (worker.retired()) unnoticed([&] { worker.start(); });
      if (worker.retired()) return false;
    }
    worker.offer(job, seat, modes);
    return true;
  }

  // Short jobs wake a worker only when they come close enough together to keep it awake.
  bool worth_waking(const Worker& worker, const Job& job, int64_t time_ns) const {
    if (worker.crowded(time_ns)) return job.tile_ns >= worth_crowding_ns;
    return job.tile_ns >= worth_waking_ns || time_ns - last_sleepy_job_ns_ < spin_ns / 2;
  }

  void grow(size_t count) noexcept {
    try {
      workers_.reserve(count);
      while (workers_.size() < count && !exhausted_) {
        auto worker = std::make_unique<Worker>(pool_is_held);
        worker->bind(cpus_of(static_cast<int>(workers_.size()) + 1));
        const bool is_claimed = claim_memory(worker_bytes);
        exhausted_ = !is_claimed || !worker->start();
        if (is_claimed && exhausted_) release_memory(worker_bytes);
        if (!exhausted_) workers_.push_back(std::move(worker));
      }
    } catch (const std::exception&) {
      exhausted_ = true;
    }
    log(LogLevel::info, "the pool has %zu workers on %zu chiplets", workers_.size(), chiplets_.size());
  }

  const cpu_set_t& cpus_of(int seat) const { return masks_[seating_->chiplet_of(seating_->team_of(seat))]; }

  void read_machine() {
    cpu_set_t allowed{};
    if (sched_getaffinity(getpid(), sizeof allowed, &allowed) != 0) throw std::exception();
    // A made-up machine keeps all its chiplets. The threads of those that lie outside the mask float.
    cpu_set_t seen = allowed;
    if (secure_getenv("HWLOC_SYNTHETIC") != nullptr) std::memset(&seen, 0xff, sizeof seen);
    if (unpaid_ns_ <= 0) chiplets_ = find_chiplets(seen);
    if (unpaid_ns_ > 0 || CPU_COUNT(&chiplets_.front().cpus) == CPU_SETSIZE)
      chiplets_ = {{allowed, CPU_COUNT(&allowed)}};
    seatings_.assign(chiplets_.size(), std::nullopt);
    floating_masks_.swap(masks_);
    for (const Chiplet& chiplet : chiplets_) {
      cpu_set_t& mask = masks_.emplace_back();
      CPU_AND(&mask, &chiplet.cpus, &allowed);
      if (CPU_COUNT(&mask) == 0) mask = allowed;
    }
  }

  // Seat 0 is the caller's, who is never bound. When it moves to another chiplet, the others follow.
  void arrange_seats() noexcept try {
    if (seating_ == nullptr) read_machine();
    const MpiPlace place = mpi_place();
    const int cpu = sched_getcpu();
    size_t home = std::ranges::find_if(chiplets_, [&](const Chiplet& c) { return CPU_ISSET(cpu, &c.cpus); }) -
                  chiplets_.begin();
    follows_caller_ = place.local_ranks == 1 && chiplets_.size() > 1 && home < chiplets_.size();
    // Ranks that share one mask start on different chiplets, wherever they happen to be running now.
    if (place.local_ranks > 1) home = place.local_rank * chiplets_.size() / place.local_ranks;
    home %= chiplets_.size();
    if (!seatings_[home]) seatings_[home].emplace(chiplets_, home);
    seating_ = &*seatings_[home];
    home_ = &chiplets_[home].cpus;
  } catch (const std::exception&) {
    exhausted_ = true;
    follows_caller_ = false;
  }

  std::vector<Chiplet> chiplets_;
  std::vector<cpu_set_t> masks_;
  std::vector<cpu_set_t> floating_masks_;  // workers may still point at them
  // The work that has to come before the machine is read. Until then it counts as one chiplet.
  int64_t unpaid_ns_ = worth_reading_machine_ns;
  std::vector<std::optional<Seating>> seatings_;  // by the caller's chiplet
  const Seating* seating_ = nullptr;
  const cpu_set_t* home_ = nullptr;
  bool follows_caller_ = false;
  std::vector<std::unique_ptr<Worker>> workers_;
  bool exhausted_ = false;
  int64_t last_sleepy_job_ns_ = 0;
  int64_t tile_ns_ = 0;  // of the job that is running
};

namespace {

Pool* pool = nullptr;  // never destroyed, as its threads may outlive exit handlers
std::atomic<int (*)()> omp_in_parallel{nullptr};

}  // namespace

PoolLease::PoolLease(int64_t work_ns) noexcept {
  if (spare_cores() == 1 || in_parallel_region() || holds_loader_lock() ||
      pool_is_held.exchange(true, std::memory_order_acquire))
    return;
  if (pool == nullptr) unnoticed([] { pool = new (std::nothrow) Pool; });
  pool_ = pool;
  if (pool_ != nullptr) seating_ = pool_->seating(work_ns);
  if (seating_ == nullptr) pool_is_held.store(false, std::memory_order_release);
}

PoolLease::~PoolLease() {
  if (seating_ != nullptr) pool_is_held.store(false, std::memory_order_release);
}

Worker* PoolLease::worker(int seat) const { return pool_->worker(seat); }
int PoolLease::generation() { return forks; }
void PoolLease::run(const Job& job) const noexcept { pool_->run(job); }
bool PoolLease::send_ahead(const Job& job, FloatState modes) const noexcept {
  return pool_->send_ahead(job, modes);
}
void PoolLease::join() const noexcept { pool_->join(); }

void run_on_pool(const Job& job) noexcept {
  if (job.tiles > 1) {
    if (const PoolLease lease(job.tile_ns); lease) return lease.run(job);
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
  if (pool != nullptr) release_memory(pool->claimed_bytes());
  ++forks;
  pool = nullptr;
  pool_is_held = false;
}

}  // namespace shunt
