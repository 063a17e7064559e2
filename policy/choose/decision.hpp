// The cached choice of plan for one shape class in one situation. Any thread may use it.
#pragma once

#include "backends/plan.hpp"
#include "policy/choose/account.hpp"
#include "policy/shape/shape_class.hpp"
#include "policy/shape/situation.hpp"

namespace shunt {

// One timed call.
struct Sample {
  const Plan* plan;
  double ns;
  double nominal_ns;  // roofline.hpp
  double calls;       // that it stands for
};

// A plan that the model picked.
struct Pick {
  const Plan* plan = &host_plan;
  Account account{};
};

// What to do with a shape from now on.
struct Step {
  const Plan* plan;
  uint32_t calls;  // ask again, and time, at the last of these
};

// So that timing costs about 0.3% of the calls that it stands for.
uint32_t calls_between_samples(double call_ns);

// For SHUNT_LOG=debug.
void log_choice(const char* reason, const ShapeClass& shape, const Plan& plan);

// As it stands, one plan for good. A decision that learns overrides the rest. Each plan that it gives is
// interned, and its backend is ready.
class Decision {
 public:
  explicit Decision(const Plan* plan, bool for_any_threads = false, Account account = {})
      : plan_(plan), for_any_threads_(for_any_threads), account_(account) {}
  virtual ~Decision() = default;

  // Whether its policy would decide the same with any other number of threads.
  bool holds_for_any_threads() const { return for_any_threads_; }

  // Whether it wants calls timed, and may change its plan.
  virtual bool learns() const { return false; }

  // The plan for a call that will be timed. It stands for `calls` calls, and its exact shape has had
  // `shape_calls` on this thread. This may load a backend.
  virtual const Plan* begin(uint64_t /*calls*/, uint64_t /*shape_calls*/) { return plan_; }

  virtual void observe(const Sample& /*sample*/) {}

  virtual Step next(double call_ns, uint64_t /*shape_calls*/) const {
    return {plan_, calls_between_samples(call_ns)};
  }

  // For calls that take no part in trials.
  virtual const Plan* settled(uint64_t /*shape_calls*/) const { return plan_; }

  // The best plan that needs no set-up.
  virtual const Plan* unprepared() const { return plan_; }

  // Of a plan that has run its calls. Empty if that cannot be told just now.
  virtual Account account(const Plan* plan) { return plan == plan_ ? account_ : Account{Reason::declined}; }

 private:
  const Plan* plan_;
  bool for_any_threads_;
  Account account_;
};

}  // namespace shunt
