// What one thread remembers about one shape at one call site: where such calls go, and how many there were.
#pragma once

#include <array>
#include <atomic>
#include <optional>

#include "backends/plan.hpp"
#include "policy/choose/reason.hpp"
#include "policy/shape/situation.hpp"
#include "shim/host/binding.hpp"

namespace shunt {

class Decision;

// The parts of a key's tag, above 32 bits of flags and the symbol's id.
namespace tag {
inline constexpr uint64_t repeatable = 1;  // in a Repeat, which has no flags
inline constexpr uint64_t host_only = uint64_t{1} << (32 + symbol_id_bits);
inline constexpr uint64_t strided = host_only << 1;
inline constexpr uint64_t unplanned_stage = strided;  // which no stage is
inline constexpr uint64_t nested = host_only << 2;
inline constexpr uint64_t inside_blas = host_only << 3;  // a host calling itself: forwarded, and not recorded
inline constexpr uint64_t small_stack = host_only << 4;
inline constexpr uint64_t forking = host_only << 5;
inline constexpr uint64_t settled = host_only << 6;
inline constexpr uint64_t merged = host_only << 7;       // the sizes are those of a class
inline constexpr uint64_t deferring = host_only << 8;    // inside a deferred region
inline constexpr uint64_t queueing = host_only << 9;     // and calls may be waiting in its queue
inline constexpr uint64_t generation = host_only << 10;  // and the bits above: counts changes of the settings
}  // namespace tag

// Read by every call. A change of `tag` makes all slots miss.
struct alignas(64) Switches {
  std::atomic<uint64_t> tag{0};
  bool reporting = false;
  std::atomic<bool> merging{false};  // the report takes nested calls of levels 1 and 2 by class
};
inline constinit Switches switches;

// Changes with the settings, but not during a fork.
inline uint64_t settings_tag() { return switches.tag.load(std::memory_order_relaxed) & ~tag::forking; }

struct SlotKey {
  const void* site = nullptr;
  uint64_t tag = 0;
  uint64_t m_and_n = 0, k_and_ku = 0;

  [[gnu::always_inline]] bool operator==(const SlotKey& other) const {
    return site == other.site && tag == other.tag && m_and_n == other.m_and_n && k_and_ku == other.k_and_ku;
  }

  [[gnu::always_inline]] size_t hash() const {
    constexpr uint64_t odd = 0x9e3779b97f4a7c15;
    const uint64_t mixed =
        reinterpret_cast<uintptr_t>(site) + (tag + k_and_ku * 0x10001) * 0x2545f491 + m_and_n * odd;
    return ((mixed ^ (mixed >> 32)) * odd) >> 48;
  }
};

constexpr uint64_t pack_sizes(int64_t low, int64_t high) {
  return static_cast<uint32_t>(low) | static_cast<uint64_t>(high) << 32;
}

// The last call of a slot. Another with the same options and integers needs no checks and no search.
// `Entry` may keep a range for a size.
struct Repeat {
  uint64_t tag = 0;      // the symbol and the context; 0 if no call may be repeated
  void* next = nullptr;  // gets the program's arguments as they are
  std::array<int32_t, 10> integers{};
  const Shortcut* shortcut = nullptr;
};

// Its thread writes it. The report reads it, so while there is one, all but `calls` and the times change only
// under the bookkeeping mutex.
struct alignas(64) Slot {
  SlotKey key;
  void* host_function = nullptr;
  const Plan* plan = &host_plan;
  uint64_t calls = 0;
  uint64_t quick_until = 0;  // from this count of calls on, they take the slow path

  Repeat repeat;
  Memo memo;

  Decision* decision = nullptr;
  const Host* host = nullptr;
  uint64_t untimed_until = 0;
  Situation situation;

  const char* routine = nullptr;
  const char* parent = nullptr;  // as of the last timed call
  Shape shape;
  double flops = 0, bytes = 0;                       // of one call, where they are known
  std::optional<Reason> reason = Reason::only_host;  // of a plan without a decision
  uint64_t booked_calls = 0;                         // those that the ledger has
  uint64_t timed_calls = 0;                          // those whose time the ledger or `unbooked_ns` has
  double unbooked_ns = 0;
  double call_ns = 0;

  [[gnu::always_inline]] bool is_quick() const { return calls < quick_until; }
  [[gnu::always_inline]] void count(int change = 1) {
    std::atomic_ref(calls).store(calls + change, std::memory_order_relaxed);
  }
};

}  // namespace shunt
