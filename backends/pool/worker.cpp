#include "backends/pool/worker.hpp"

#include <pthread.h>
#include <unistd.h>

#include <csignal>
#include <utility>

#include "backends/pool/futex.hpp"
#include "backends/system/clock.hpp"

namespace shunt {
namespace {

constexpr int polls_between_clocks = 64;
// A yield that takes this long went to a thread with real work; the host's idle workers yield straight back.
constexpr int64_t crowded_gap_ns = 500'000;
constexpr int64_t crowded_for_ns = 20'000'000;
// Starting a thread again costs a ten-thousandth of this.
constexpr timespec longest_sleep{.tv_sec = 1, .tv_nsec = 0};

// The process's mask may have been narrowed since the seats were laid out.
void confine(pthread_t thread, const cpu_set_t& cpus) {
  cpu_set_t allowed = cpus, both;
  sched_getaffinity(getpid(), sizeof allowed, &allowed);
  CPU_AND(&both, &cpus, &allowed);
  pthread_setaffinity_np(thread, sizeof both, CPU_COUNT(&both) > 0 ? &both : &allowed);
}

}  // namespace

void Worker::bind(const cpu_set_t& cpus) {
  if (std::exchange(cpus_, &cpus) == &cpus || retired()) return;
  confine(thread_, cpus);
  avoided_cpu_ = -1;
}

bool Worker::start() {
  // Faults stay open, for programs that map memory on demand.
  sigset_t blocked;
  sigfillset(&blocked);
  for (const int fault : {SIGSEGV, SIGBUS, SIGILL, SIGFPE}) sigdelset(&blocked, fault);
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, worker_stack_bytes);
  state_ = State::idle;
  avoided_cpu_ = -1;
  const bool started = pthread_attr_setsigmask_np(&attributes, &blocked) == 0 &&
                       pthread_create(&thread_, &attributes, main, this) == 0;
  pthread_attr_destroy(&attributes);
  if (!started) {
    state_ = State::retired;
    return false;
  }
  confine(thread_, *cpus_);
  keep_off(sched_getcpu());
  pthread_setname_np(thread_, "shunt");
  pthread_detach(thread_);
  return true;
}

void Worker::keep_off(int cpu) {
  if (cpu < 0 || cpu == avoided_cpu_ || !CPU_ISSET(cpu, cpus_) || CPU_COUNT(cpus_) == 1) return;
  cpu_set_t others = *cpus_;
  CPU_CLR(cpu, &others);
  confine(thread_, others);
  avoided_cpu_ = cpu;
  crowded_until_ns_ = 0;
}

void* Worker::main(void* self) {
  Worker& worker = *static_cast<Worker*>(self);
  while (true) {
    if (worker.spin_for_offer()) {
      worker.float_state_.install();
      worker.job_.run_tile(worker.job_.context, worker.tile_);
      if (std::exchange(worker.dismissed_, false)) continue;
      worker.float_state_ = FloatState::current();
      if (worker.state_.exchange(State::idle) == State::awaited) worker.wake();
    } else if (worker.move(State::idle, State::asleep)) {
      while (!worker.sleep_while(State::asleep, &longest_sleep)) {
        if (worker.retire()) return nullptr;
      }
    }
  }
}

// Holds the pool meanwhile, so that no caller uses the handle of a thread that has ended.
bool Worker::retire() {
  if (pool_is_held_.exchange(true, std::memory_order_acquire)) return false;
  const bool retired = move(State::asleep, State::retired);
  pool_is_held_.store(false, std::memory_order_release);
  return retired;
}

bool Worker::spin_for_offer() {
  if (claim()) return true;
  const int64_t start_ns = now_ns();
  if (crowded(start_ns)) return false;
  int64_t yielded_ns = start_ns;
  for (int64_t time_ns = start_ns; time_ns - start_ns < spin_ns; time_ns = now_ns()) {
    for (int i = 0; i < polls_between_clocks; ++i) {
      if (claim()) return true;
      spin_pause();
    }
    if (time_ns - yielded_ns >= yield_every_ns) yielded_ns = yield();
  }
  return false;
}

// Returns the time.
int64_t Worker::yield() {
  const int64_t before_ns = now_ns();
  sched_yield();
  const int64_t after_ns = now_ns();
  if (after_ns - before_ns > crowded_gap_ns) crowded_until_ns_ = after_ns + crowded_for_ns;
  return after_ns;
}

bool Worker::step_aside(const std::atomic<uint32_t>* word, uint32_t value) {
  float_state_ = FloatState::current();
  if (!move(State::running, State::aside)) return true;
  if (word != nullptr) {
    futex_wait(word, value);
  } else {
    yield();
  }
  dismissed_ = !move(State::aside, State::running);
  return !dismissed_;
}

void Worker::offer(const Job& job, int tile, FloatState modes) {
  job_ = job;
  tile_ = tile;
  float_state_ = modes;
  if (state_.exchange(State::offered) == State::asleep) wake();
}

bool Worker::take_back() {
  return state_.load(std::memory_order_relaxed) == State::offered && move(State::offered, State::idle);
}

FloatState Worker::finish() {
  const auto running = [this] {
    const State state = state_.load(std::memory_order_acquire);
    return state == State::running || (state == State::aside && !move(State::aside, State::idle));
  };
  for (int64_t deadline_ns = 0, polls = 0; running();) {
    spin_pause();
    if (++polls % polls_between_clocks != 0) continue;
    const int64_t time_ns = now_ns();
    if (deadline_ns == 0) deadline_ns = time_ns + (crowded(time_ns) ? yield_every_ns : spin_ns);
    if (time_ns > deadline_ns && move(State::running, State::awaited)) sleep_while(State::awaited);
  }
  return float_state_;
}

bool Worker::dismiss() {
  move(State::awaited, State::running);
  if (move(State::offered, State::idle) || move(State::aside, State::idle)) return true;
  const State state = state_;
  return state != State::running && state != State::aside;
}

bool Worker::sleep_while(State state, const timespec* patience) {
  while (state_ == state) {
    if (!futex_wait(&state_, static_cast<uint32_t>(state), patience)) return false;
  }
  return true;
}

void Worker::wake() { futex_wake(&state_); }

}  // namespace shunt
