// Runs a queue: gives its forms their plans, and its steps to the pool.
#pragma once

#include <pthread.h>

#include "backends/defer/stay.hpp"
#include "backends/pool/lane.hpp"
#include "shim/defer/agenda.hpp"
#include "shim/defer/head_start.hpp"
#include "shim/defer/tally.hpp"

namespace shunt {

class Runner {
 public:
  explicit Runner(Queue& queue);  // may throw std::bad_alloc

  // In the thread's present floating-point modes. The queue must not be empty, and is not cleared. `nested`
  // is for the report.
  void run(bool nested) noexcept;

  // Begins a head start if the next calls suit one, as bookkeeping. None may be running.
  void start_ahead(std::atomic<bool>& at_work) noexcept;
  HeadStart& head_start() { return head_start_; }

 private:
  // What a thread keeps from one call to the next.
  struct Cursor {
    const Queued* calls;
    bool is_caller, shared;
    uint32_t form = Queue::none, scalars = Queue::none;
    Call call{};
    Memo memo{};
    BareProduct bare = nullptr;
  };

  void follow_settings() noexcept;
  void prepare() noexcept;
  void draw_up(uint32_t first) noexcept;
  void review(Form& form) noexcept;
  Situation situation_of(const Form& form) const;

  bool can_go_ahead(const Form& form) const;
  void run_ahead() noexcept;
  void run_in_turn(const Agenda::Step& step) noexcept;
  Cursor shared_cursor(pthread_t caller) const;
  void run_graph(const Agenda::Step& step) noexcept;
  void run_shared(const Agenda::Step& step) noexcept;
  void run_calls(Cursor& cursor, uint32_t begin, uint32_t end) noexcept;
  void run_sample(const Queued& queued, bool shared) noexcept;
  void run_wide(uint32_t index) noexcept;
  void run_timed(const Queued& queued, const Plan& plan, Decision* decision, int64_t calls,
                 bool shared) noexcept;
  const Plan* recover(const Form& form, const Call& call, const Plan& declined) noexcept;
  bool stays(const Plan& plan, const Call& call) noexcept;

  Queue& queue_;
  HeadStart head_start_{queue_};
  Agenda agenda_;
  bool agenda_holds_ = false;  // if the queue repeats
  bool is_flat_ = true;        // the last agenda of a whole queue
  uint32_t skipped_ = 0;       // of the agenda's calls, which have run ahead
  Tally tally_;
  std::vector<uint32_t> forms_;  // those in the queue
  int64_t work_ns_ = 0;
  std::vector<Lane> lanes_;
  std::mutex one_in_host_;
  std::unique_ptr<Stay> stay_;

  // What the forms' choices rest on.
  Situation situation_;
  uint64_t settings_ = 0, epoch_ = 1;

  // A line of its own, since the caller writes it as it works.
  alignas(64) int64_t untimed_ns_ = 0;
  uint64_t unreviewed_runs_ = 0;
};

}  // namespace shunt
