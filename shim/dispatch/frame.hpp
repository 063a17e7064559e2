// Marks a thread as being inside a recorded call, so that inner calls know that they are nested.
#pragma once

#include "backends/machine/cpu.hpp"
#include "backends/system/clock.hpp"
#include "shim/dispatch/thread_state.hpp"

namespace shunt {

// An error handler may longjmp or throw past any number of frames, and nothing runs when it does. So a frame
// is believed only while it lies further up the stack and has not been overwritten. Believing a dead one
// costs a wrong row in the report, or a plan, but never a result.
class Frame {
 public:
  [[gnu::always_inline]] Frame(ThreadState& thread, const void* site, Inside inside,
                               const char* routine = nullptr)
      : thread_(thread),
        outer_(thread.innermost.load(std::memory_order_relaxed)),
        origin_(site),
        routine_(routine),
        tag_(thread.tag) {
    if (outer_ != nullptr) {
      if (outer_->encloses(this)) {
        tag_ = outer_->inner_tag_;
        origin_ = outer_->origin_;
      } else {
        outer_ = nullptr;
      }
    }
    thread.context = inner_tag_ = tag_ | tag::nested | (inside == Inside::forwarded ? tag::inside_blas : 0) |
                                  (inside == Inside::settled ? tag::settled : 0) |
                                  (inside == Inside::kept ? tag::host_only : 0);
    thread.innermost.store(this, std::memory_order_relaxed);
    // A fork must either see this frame, or be seen by it.
    std::atomic_signal_fence(std::memory_order_seq_cst);
  }
  // Stands for `other` on another stack, from where that cannot be seen.
  enum Continuing { continuing };
  Frame(Continuing /*unused*/, const Frame& other)
      : thread_(other.thread_),
        outer_(&other),
        origin_(other.origin_),
        routine_(other.routine_),
        tag_(other.inner_tag_),
        inner_tag_(other.inner_tag_) {
    thread_.innermost.store(this, std::memory_order_relaxed);
  }
  Frame(const Frame&) = delete;
  [[gnu::always_inline]] ~Frame() {
    thread_.context = tag_;
    thread_.innermost.store(outer_, std::memory_order_release);
  }

  // Adds all that a slot depends on besides the call itself.
  [[gnu::always_inline]] SlotKey in_context(SlotKey key) const {
    key.tag |= tag_ | switches.tag.load(std::memory_order_relaxed);
    return key;
  }

  // Whether it is still there, seen from a variable of a call that may be inside it.
  [[gnu::always_inline]] bool encloses(const void* inner) const {
    const auto address = reinterpret_cast<uintptr_t>(this);
    return address - reinterpret_cast<uintptr_t>(inner) - 1 < deepest_nesting_bytes &&
           seal_ == (address ^ seal_pattern);
  }

  // The site of the outermost recorded call.
  const void* origin() const { return origin_; }

  // The recorded routine that this call is inside, or null.
  const char* parent() const { return outer_ != nullptr ? outer_->routine_ : nullptr; }

 private:
  static constexpr uintptr_t seal_pattern = 0x5368756e74467261;
  // Further away than this, it is on some other stack, which may be gone.
  static constexpr uintptr_t deepest_nesting_bytes = 4 << 20;

  ThreadState& thread_;
  const Frame* outer_;
  const void* origin_;
  const char* routine_;
  uint64_t tag_;
  uint64_t inner_tag_;
  uintptr_t seal_ = reinterpret_cast<uintptr_t>(this) ^ seal_pattern;
};

// Opening and probing a host can lead to calls, which are only forwarded.
template <class Work>
void as_bookkeeping(ThreadState& thread, Work work) {
  const Frame frame(thread, nullptr, Inside::forwarded);
  const bool is_timed = switches.reporting && (frame.in_context({}).tag & tag::inside_blas) == 0;
  const int64_t start_ns = is_timed ? now_ns() : 0;
  unnoticed(work);
  if (is_timed) thread.add_own_time(now_ns() - start_ns);
}

}  // namespace shunt
