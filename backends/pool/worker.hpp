// One thread of the pool, and the mailbox through which a caller offers it a tile.
#pragma once

#include <pthread.h>
#include <sched.h>

#include <atomic>

#include "backends/machine/cpu.hpp"
#include "backends/pool/pool.hpp"

namespace shunt {

// How long an idle worker spins. Waking one costs the caller 2 to 5 us and takes 30 to 60 us, so calls that
// follow each other more closely than a few times that should find it awake.
inline constexpr int64_t spin_ns = 200'000;

// A spinning worker yields this often. That costs 0.5 us on an idle core, and hands a busy one over.
inline constexpr int64_t yield_every_ns = 20'000;

inline constexpr size_t worker_stack_bytes = 8 << 20;

// Only the holder of the pool calls these, but for `step_aside`. Two cache lines, since neighbours are
// fetched in pairs.
class alignas(128) Worker {
 public:
  explicit Worker(std::atomic<bool>& pool_is_held) : pool_is_held_(pool_is_held) {}

  // `cpus` lasts as long as the worker.
  void bind(const cpu_set_t& cpus);

  // The thread takes none of the program's signals. It retires after a long sleep, or a
  // process whose own threads had all left by pthread_exit would stay for ever, deaf to SIGTERM.
  bool start();

  bool asleep() const { return state_.load(std::memory_order_relaxed) == State::asleep; }

  // Whether it has no thread. It never loses one while a call holds the pool.
  bool retired() const { return state_.load(std::memory_order_relaxed) == State::retired; }

  // Whether other processes lately kept it from its core. It does not spin then.
  bool crowded(int64_t now_ns) const { return now_ns < crowded_until_ns_.load(std::memory_order_relaxed); }

  // When the host's idle threads spin, every core looks busy, and the kernel would wake the worker on the
  // caller's. That made dgeqrf 1.5 times slower.
  void keep_off(int cpu);

  void offer(const Job& job, int tile, FloatState modes);

  // Withdraws the offer, unless the worker has started on it.
  bool take_back();

  // Waits for a tile that was started, and returns the state in which it left its flags.
  FloatState finish();

  // For a job that the caller has left midway. False while the worker may still touch its data.
  bool dismiss();

  // For its own thread, in a tile that has nothing to do just now: yields, or sleeps while `word` holds
  // `value`. The caller does not wait for it meanwhile. False if the job is over, and then the tile must
  // return without touching anything.
  bool step_aside(const std::atomic<uint32_t>* word = nullptr, uint32_t value = 0);

 private:
  enum class State : uint32_t { idle, asleep, offered, running, aside, awaited, retired };

  static void* main(void* self);
  bool move(State from, State to) { return state_.compare_exchange_strong(from, to); }
  bool claim() {
    return state_.load(std::memory_order_relaxed) == State::offered && move(State::offered, State::running);
  }
  bool spin_for_offer();
  // False if the state outlasted `patience`.
  bool sleep_while(State state, const timespec* patience = nullptr);
  int64_t yield();
  bool retire();
  void wake();

  std::atomic<State> state_{State::retired};
  int tile_ = 0;
  FloatState float_state_;
  Job job_{};
  std::atomic<int64_t> crowded_until_ns_{0};
  std::atomic<bool>& pool_is_held_;
  pthread_t thread_{};
  int avoided_cpu_ = -1;
  const cpu_set_t* cpus_ = nullptr;
  bool dismissed_ = false;
};

}  // namespace shunt
