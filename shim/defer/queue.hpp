// One thread's calls that have not run yet. Integer arithmetic only.
#pragma once

#include <atomic>
#include <cstdlib>
#include <cstring>
#include <memory>

#include "backends/defer/waves.hpp"
#include "backends/machine/cpu.hpp"
#include "policy/choose/chooser.hpp"
#include "shim/host/binding.hpp"

namespace shunt {

struct SourceSite;

// Where calls go if no plan takes them, and how a report names them.
struct Route {
  void* function;  // the host's Fortran routine
  const Host* host;
  const char* name;
  const SourceSite* site = nullptr;  // for a report
  bool operator==(const Route&) const = default;
};

// What calls have in common that differ only in their addresses and scalars. The queue sets the first five
// members, and the runner the rest.
struct Form {
  Call call;
  uint32_t route;
  int64_t ns = 0;  // nominal
  std::array<uint8_t, 2> scalar_bytes{};
  std::array<int64_t, 3> written_bytes{};  // from each operand's start

  const Plan* plan = &host_plan;  // when it shares the cores with other calls
  bool alone = false;             // only the queue's own thread may run it
  bool wide = false;              // when it does, the plan is chosen for all threads

  // A line of its own, since workers keep the above in their caches.
  alignas(64) Choice choice{};
  bool learns = false;
  uint64_t epoch = 0;              // of the settings that `choice` is for
  uint64_t calls = 0;              // so far
  uint32_t count = 0, shared = 0;  // in the queue; and of those, in parallel steps
};

struct alignas(16) Scalars {
  std::array<uint64_t, 2> alpha{}, beta{};
};

class Queue {
 public:
  // 32 bytes each. Pages are touched only as they are used.
  static constexpr uint32_t capacity = 1 << 16;
  static constexpr uint32_t most_forms = 1 << 15;
  static constexpr uint32_t none = ~uint32_t{0};

  Queue();  // may throw std::bad_alloc

  // These give `none` if memory has run out, or if there are `most_forms`.
  uint32_t route_of(const Route& route) noexcept;
  uint32_t form_of(const Call& call, uint32_t route) noexcept;

  // `none` if it is new.
  [[gnu::always_inline]] uint32_t known_form(const Call& call, uint32_t route) const {
    const Key key = key_of(call, route);
    // That of the call before, or of the one that stood here last time.
    if (size_ > 0 && has_key(calls_[size_ - 1].form, key)) return calls_[size_ - 1].form;
    if (size_ < capacity && has_key(calls_[size_].form, key)) return calls_[size_].form;
    return place_of(key) - uint32_t{1};
  }

  // All of its calls were made in the same floating-point modes.
  [[gnu::always_inline]] bool has_room() const { return has_room_below(capacity); }

  // The same, but now and then false, so that a slower path can look after the head start.
  [[gnu::always_inline]] bool has_room_at_once() const { return has_room_below(next_pause_); }

  // Whether such a pause is due. Then the next is set.
  bool take_pause();

  // Whether a call's scalars have their final values: no queued call writes them.
  [[gnu::always_inline]] bool may_copy(const void* alpha, const void* beta, uint32_t form) {
    return (!written_.is_near(alpha) || is_settled(0, alpha, form)) &&
           (!written_.is_near(beta) || is_settled(1, beta, form));
  }

  // For the calls that are pushed from now on. Needs room.
  [[gnu::always_inline]] void use(const void* alpha, const void* beta, std::array<uint8_t, 2> bytes) {
    const Scalars next{bits_of(alpha, bytes[0]), bits_of(beta, bytes[1])};
    const Scalars& last = scalars_[last_scalars_];
    if (((last.alpha[0] ^ next.alpha[0]) | (last.alpha[1] ^ next.alpha[1]) | (last.beta[0] ^ next.beta[0]) |
         (last.beta[1] ^ next.beta[1])) != 0)
      scalars_[++last_scalars_] = next;
  }
  [[gnu::always_inline]] void use_scalars_of(const Call& call, uint32_t form) {
    use(call.alpha, call.beta, forms_[form].scalar_bytes);
  }

  // Needs room. A program that repeats a region writes nothing here, and its order is not worked out again.
  [[gnu::always_inline]] void push(uint32_t form, void* a, void* b, void* c) {
    const auto [a_bytes, b_bytes, c_bytes] = forms_[form].written_bytes;
    if (a_bytes != 0) written_.widen(a, a_bytes);
    if (b_bytes != 0) written_.widen(b, b_bytes);
    if (c_bytes != 0) written_.widen(c, c_bytes);
    Queued& place = calls_[size_++];
    if (place.operands[0] != a || place.operands[1] != b || place.operands[2] != c || place.form != form ||
        place.scalars != last_scalars_) {
      place = {{a, b, c}, form, last_scalars_};
      changed_ = true;
    }
    if (size_ % calls_in_a_publication == 0) published_.store(size_, std::memory_order_release);
  }

  // How many calls another thread may read, through `operator[]`.
  uint32_t published() const { return published_.load(std::memory_order_acquire); }
  const Queued& operator[](uint32_t index) const { return calls_[index]; }

  // Whether a call could come before the queued ones. No, once asking has cost a fair part of what the queue
  // holds.
  bool may_overtake(const Accesses& accesses);

  // Whether it holds what it held when it was last cleared, but for the values of the scalars.
  bool repeats() const { return !changed_ && size_ == last_size_; }

  // Adopts the thread's present modes.
  void clear();

  // The same, if its calls have not run.
  void drop() {
    clear();
    changed_ = true;
  }

  // It must be empty.
  void forget_forms();

  std::span<const Queued> calls() const { return {calls_.get(), size_}; }
  uint32_t last_size() const { return last_size_; }
  bool has_form(uint32_t index) const { return index < keys_.size(); }
  Form& form(uint32_t index) { return forms_[index]; }
  const Layout* layouts() const { return layouts_.data(); }
  const Route& route(uint32_t index) const { return routes_[index]; }
  FloatState modes() const { return modes_; }

  [[gnu::always_inline]] void fill(Call& call, const Queued& queued) const {
    call.a.data = queued.operands[0];
    call.b.data = queued.operands[1];
    call.c.data = queued.operands[2];
    call.alpha = &scalars_[queued.scalars].alpha;
    call.beta = &scalars_[queued.scalars].beta;
  }

  Call call_of(const Queued& queued) const {
    Call call = forms_[queued.form].call;
    fill(call, queued);
    return call;
  }

 private:
  // Each one takes a cache line from the reader's core.
  static constexpr uint32_t calls_in_a_publication = 16;

  template <class T>
  using Zeroed = std::unique_ptr<T[], decltype(&free)>;
  template <class T>
  using Bits [[gnu::aligned(4), gnu::may_alias]] = T;
  using Key = std::array<uint64_t, 5>;
  struct Hull {
    int64_t start = INT64_MAX, end = 0;

    [[gnu::always_inline]] void widen(const void* data, int64_t bytes) {
      start = std::min(start, reinterpret_cast<intptr_t>(data));
      end = std::max(end, reinterpret_cast<intptr_t>(data) + bytes);
    }
    // Whether the longest scalar could meet it.
    [[gnu::always_inline]] bool is_near(const void* scalar) const {
      const auto address = reinterpret_cast<intptr_t>(scalar);
      return address < end && start < address + 16;
    }
  };

  [[gnu::always_inline]] bool has_room_below(uint32_t limit) const {
    return size_ < limit && FloatState::current().with_no_flags() == modes_;
  }

  [[gnu::always_inline]] static Key key_of(const Call& call, uint32_t route) {
    const auto pair = [](int64_t low, int64_t high) {
      return static_cast<uint32_t>(low) | static_cast<uint64_t>(high) << 32;
    };
    // The route names the routine.
    const int64_t flags = call.side | call.uplo << 8 | call.trans_a << 16 | call.trans_b << 24;
    return {pair(flags, call.diag), pair(call.m, call.n), pair(call.k, call.ku), pair(call.a.ld, call.b.ld),
            pair(call.c.ld, route)};
  }

  [[gnu::always_inline]] bool has_key(uint32_t form, const Key& key) const {
    if (form >= keys_.size()) return false;
    const Key& other = keys_[form];
    return ((key[0] ^ other[0]) | (key[1] ^ other[1]) | (key[2] ^ other[2]) | (key[3] ^ other[3]) |
            (key[4] ^ other[4])) == 0;
  }

  [[gnu::always_inline]] static std::array<uint64_t, 2> bits_of(const void* scalar, int bytes) {
    if (bytes <= 4) return {bytes == 4 ? *static_cast<const Bits<uint32_t>*>(scalar) : 0, 0};
    const auto* words = static_cast<const Bits<uint64_t>*>(scalar);
    return {words[0], bytes == 16 ? words[1] : 0};
  }

  uint16_t& place_of(Key key) const;
  bool is_settled(size_t which, const void* scalar, uint32_t form);
  bool meets(const Queued& queued, const Access& access) const;

  Zeroed<Queued> calls_;
  Zeroed<Scalars> scalars_;
  Zeroed<uint16_t> places_;  // a hash table of the forms' indices, plus 1
  std::vector<Key> keys_;
  std::vector<Form> forms_;
  std::vector<Layout> layouts_;
  std::vector<Route> routes_;

  alignas(128) std::atomic<uint32_t> published_{0};

  // Lines of their own, since another thread may be reading the above.
  alignas(128) uint32_t size_ = 0;
  uint32_t last_scalars_ = 0, next_pause_ = 0;
  FloatState modes_;
  bool changed_ = true;
  uint32_t last_size_ = 0;
  Hull written_;

  // The last alpha and beta that lay in that hull, and how many calls are known not to write them.
  struct Watch {
    const void* scalar = nullptr;
    int bytes = 0;
    uint32_t calls = 0;
  };
  std::array<Watch, 2> watches_{};

  // What `may_overtake` knows of the first `calls`.
  struct Survey {
    uint32_t calls = 0;
    Hull used;
    int64_t credit_ns = 0;
  } survey_;
};

}  // namespace shunt
