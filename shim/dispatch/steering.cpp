#include "shim/dispatch/steering.hpp"

#include <algorithm>
#include <limits>

#include "backends/machine/cpu.hpp"
#include "backends/system/clock.hpp"
#include "policy/model/roofline.hpp"
#include "shim/dispatch/books.hpp"
#include "shim/dispatch/midway.hpp"
#include "shim/dispatch/sites.hpp"
#include "shim/engine/runtime.hpp"
#include "shim/host/precautions.hpp"
#include "shim/report/publisher.hpp"

namespace shunt {
namespace {

constexpr uint64_t never = std::numeric_limits<uint64_t>::max();
// A shape's first call is cold, so the next timed one comes soon: at most this many times the calls so far.
constexpr uint64_t interval_growth = 8;
// A timed call that is this much slower than the last was interrupted, and does not speak for untimed ones.
constexpr double outlier_ratio = 2;

// What reading the clock adds to a timing.
double clock_cost_ns() {
  static constinit std::atomic<double> cost_ns{0};
  if (cost_ns.load(std::memory_order_relaxed) == 0) {
    constexpr int reads = 16;
    int64_t least_ns = std::numeric_limits<int64_t>::max();
    for (int round = 0; round < 4; ++round) {
      const int64_t start_ns = now_ns();
      for (int i = 1; i < reads; ++i) now_ns();
      least_ns = std::min(least_ns, now_ns() - start_ns);
    }
    cost_ns = static_cast<double>(least_ns + 1) / reads;
  }
  return cost_ns.load(std::memory_order_relaxed);
}

// Another thread may be taking a snapshot.
template <class Number>
void set_for_report(Number& field, Number value) {
  std::atomic_ref(field).store(value, std::memory_order_relaxed);
}

bool can_have_plan(const Slot& slot, const Request& request) {
  if (request.call == nullptr || slot.host == nullptr || (slot.key.tag & tag::inside_blas) != 0) return false;
  // A stage's eigenvalues are the same with and without vectors, so it need not be kept with the host.
  return (slot.key.tag & tag::host_only) == 0 || is_stage(*request.call->routine);
}

Situation situation_of(const Slot& slot, const Request& request) {
  Situation now = runtime->situation(*slot.host, *request.call->routine, (slot.key.tag & tag::settled) != 0);
  if (would_run_alone(*slot.host)) now.host_threads = 1;
  return now;
}

bool learns(const Decision* decision) { return decision != nullptr && decision->learns(); }

void set_plan(Slot& slot, const Plan* plan) {
  if (plan == slot.plan) return;
  book_and_change(slot, [&] { slot.plan = plan; });
  slot.memo = {};
  slot.repeat = {};
}

// A host's level 1 takes little stack.
bool needs_shelter(const Slot& slot, const Request& request) {
  const bool is_small = (slot.key.tag & tag::small_stack) != 0;
  if (slot.plan != &host_plan) return is_small;
  const size_t id = request.symbol.id;
  return (is_small && (id >= first_forwarded_id || routines[id / 2].operation->level != Level::blas1)) ||
         (slot.host != nullptr && !needs_no_precautions(*slot.host, request.symbol, request.shape));
}

// The next `calls` calls go untimed. Short ones take the quick path too, unless they need the shelter. For
// the others, the slow path's look at the thread count that the program has set costs nothing that shows.
void schedule(Slot& slot, const Request& request, uint64_t calls) {
  slot.untimed_until = calls == never ? never : slot.calls + calls;
  const bool bits_follow_threads =
      slot.decision != nullptr && !learns(slot.decision) && !slot.decision->holds_for_any_threads();
  const bool watched = slot.plan->threads > 1 || bits_follow_threads ||
                       (slot.plan != &host_plan && runtime->verifies()) ||
                       (request.call != nullptr && !is_short(*request.call)) || needs_shelter(slot, request);
  slot.quick_until = watched ? 0 : slot.untimed_until;
}

Slot& admit(ThreadState& thread, const SlotKey& key, const Request& request, const char* parent) {
  if (switches.reporting) claim_probe(key.site);
  const Binding binding = bind(key.site, request.symbol);
  const bool has_work = switches.reporting && request.call != nullptr && (key.tag & tag::merged) == 0 &&
                        !is_stage(*request.call->routine);
  return place_slot(thread.set_of(key), {.key = key,
                                         .host_function = binding.function,
                                         .repeat = {},
                                         .memo = {},
                                         .host = binding.host,
                                         .situation = {.threads = 0},
                                         .routine = request.symbol.routine,
                                         .parent = parent,
                                         .shape = request.shape,
                                         .flops = has_work ? flops_of(*request.call) : 0,
                                         .bytes = has_work ? bytes_of(*request.call) : 0});
}

const Plan* begin_call(const Slot& slot, Sampling& sampling) try {
  return slot.decision != nullptr ? slot.decision->begin(sampling.calls, slot.calls) : slot.plan;
} catch (const std::exception&) {
  return &host_plan;
}

Step next_step(const Slot& slot, const Request& request, const Sampling& sampling, double ns) try {
  if (sampling.decision == nullptr) return {sampling.plan, calls_between_samples(slot.call_ns)};
  sampling.decision->observe(
      {sampling.plan, ns, nominal_ns(*request.call), static_cast<double>(sampling.calls)});
  return sampling.decision->next(slot.call_ns, slot.calls);
} catch (const std::exception&) {
  return {&host_plan, calls_between_samples(slot.call_ns)};
}

}  // namespace

bool is_routine_call(const Slot& slot, const Request& request) noexcept {
  return slot.calls < slot.untimed_until &&
         (!can_have_plan(slot, request) || slot.situation == situation_of(slot, request));
}

Slot& steer(ThreadState& thread, Slot* slot, const SlotKey& key, const Request& request,
            Sampling& sampling) noexcept {
  const Midway midway;
  as_bookkeeping(thread, [&] {
    if (slot == nullptr) slot = &admit(thread, key, request, sampling.parent);
    if (slot->parent != sampling.parent) book_and_change(*slot, [&] { slot->parent = sampling.parent; });
    if (can_have_plan(*slot, request)) {
      if (const Situation now = situation_of(*slot, request); now != slot->situation) {
        const Choice choice = runtime->choose(*request.call, now);
        book_situation(now);
        slot->situation = now;
        book_and_change(*slot, [&] {
          slot->decision = choice.decision;
          slot->reason = choice.reason;
        });
        if (choice.decision == nullptr) set_plan(*slot, choice.plan);
      }
    }
    sampling.calls = slot->calls - slot->timed_calls + 1;
    const Plan* plan = begin_call(*slot, sampling);
    if (plan != slot->plan) sampling.calls = 1;
    set_plan(*slot, plan);
    if (learns(slot->decision) || (switches.reporting && (key.tag & tag::inside_blas) == 0)) {
      sampling.plan = plan;
      sampling.decision = slot->decision;
      sampling.estimate_ns = slot->call_ns;
      slot->quick_until = slot->untimed_until = 0;
    } else {
      schedule(*slot, request, never);
    }
  });
  return *slot;
}

void fall_back(Slot& slot) noexcept {
  const Midway midway;
  unnoticed([&] { set_plan(slot, &host_plan); });
  // Where the plan is fixed, the next call tries it again.
  if (!learns(slot.decision)) slot.quick_until = slot.untimed_until = 0;
}

void note_time(ThreadState& thread, const SlotKey& key, const Request& request, const Sampling& sampling,
               int64_t measured_ns) noexcept {
  const Midway midway;
  as_bookkeeping(thread, [&] {
    const double ns = std::max(static_cast<double>(measured_ns) - clock_cost_ns(), 1.0);
    Slot* slot = thread.find(key);
    if (slot == nullptr) {
      // Calls inside this one took its slot, and booked it at the estimate.
      slot = &admit(thread, key, request, sampling.parent);
      set_for_report(slot->unbooked_ns, -sampling.estimate_ns);
    }
    const uint64_t untimed_calls = slot->calls - std::min(slot->timed_calls + 1, slot->calls);
    set_for_report(slot->call_ns,
                   untimed_calls > 0 && slot->call_ns > 0 ? std::min(ns, outlier_ratio * slot->call_ns) : ns);
    const double stands_for_ns = ns + static_cast<double>(untimed_calls) * slot->call_ns;
    set_for_report(slot->unbooked_ns, slot->unbooked_ns + stands_for_ns);
    set_for_report(slot->timed_calls, slot->calls);

    const bool declined = slot->plan != sampling.plan;
    const Step step = next_step(*slot, request, sampling, slot->call_ns);
    if (!declined || !learns(slot->decision) || step.plan != sampling.plan) set_plan(*slot, step.plan);
    schedule(*slot, request, std::min<uint64_t>(step.calls - 1, interval_growth * slot->calls));
    if (switches.reporting && (key.tag & tag::nested) == 0) after_outer_call(slot->routine, stands_for_ns);
  });
}

}  // namespace shunt
