// The choice of plan for one kind of sparse product, as its calls go by. Any thread may use it.
//
// The model's favourite is the plan that costs least if its price, for converting and loading, is spread over
// the calls that are expected or have been counted. So a guess at the future never costs more than twice what
// knowing it would. Under `auto` a `Learner` then lets the other plans challenge it. Under `random` all
// plans are prepared at once, and each call draws one.
#pragma once

#include <cmath>
#include <memory>
#include <mutex>

#include "backends/system/clock.hpp"
#include "policy/choose/learner.hpp"
#include "policy/sparse/options.hpp"

namespace shunt::sparse {

// The copies that a course runs on. Its functions may throw std::bad_alloc.
class Stock {
 public:
  // Whether the options on copies rest on the matrix's sizes alone. A sample costs several products.
  virtual bool is_guessing() const = 0;
  // Takes the sample.
  virtual std::vector<Option> revised_options() = 0;
  // Takes a share in the plan's copy, if there is one.
  virtual bool finds(const Plan& plan) = 0;
  virtual bool makes(const Option& option, bool for_trial) = 0;
  virtual void keep_only(const Plan& plan) = 0;

 protected:
  ~Stock() = default;
};

// The constructor does Shunt's own arithmetic, and throws std::bad_alloc. The rest is unnoticed.
class Course {
 public:
  // `nominal_ns` grows with the work of a call. `stock` may be null if no option needs a copy.
  Course(std::vector<Option> options, const Rule& rule, int64_t nominal_ns, TrialBudget& budget,
         Stock* stock = nullptr, int64_t expected_calls = 0);

  // `attempt(plan)` completes the product, and returns the plan that did so. `account` may be null.
  template <class Attempt>
  const Plan* run(int64_t nominal_ns, const Attempt& attempt, Account* account) {
    const Plan* plan = dice_ != nullptr ? options_[dice_->roll(options_.size())].plan
                                        : plan_.load(std::memory_order_acquire);
    const Plan* taken = run_by(plan, nominal_ns, attempt);
    if (account != nullptr) *account = taken == plan ? account_of(plan) : Account{Reason::declined};
    return taken;
  }

  // For products in place, whose bits it changes. Null unless the policy learns.
  Balance* balance() { return mode_ == Mode::learn ? &balance_ : nullptr; }

  // Under `auto`, to within those since the last that was timed.
  int64_t counted_calls() const { return counted_calls_.load(std::memory_order_relaxed); }

 private:
  template <class Attempt>
  const Plan* run_by(const Plan* plan, int64_t nominal_ns, const Attempt& attempt) {
    const uint32_t untimed = untimed_calls_.load(std::memory_order_relaxed);
    if (untimed > 0) untimed_calls_.store(untimed - 1, std::memory_order_relaxed);
    if (untimed > 0 || mode_ != Mode::learn) return attempt(plan);
    const int64_t start_ns = now_ns();
    const Plan* taken = attempt(plan);
    observe(plan, taken, now_ns() - start_ns, nominal_ns);
    return taken;
  }

  Account account_of(const Plan* plan) noexcept;
  void observe(const Plan* asked, const Plan* taken, int64_t ns, int64_t nominal_ns) noexcept;
  void learn(const Sample& sample);
  void follow_model(double new_calls);
  double price_ns(const Option& option) const;
  bool prepare(const Option& option, bool for_trial);
  void start_learner();
  void give_up(const Plan* plan);
  const Option& option_of(const Plan* plan) const;

  std::atomic<const Plan*> plan_{nullptr};
  std::atomic<uint32_t> untimed_calls_{0};
  std::atomic<int64_t> counted_calls_{0};
  Mode mode_;
  Dice* dice_;  // if there are any, the options never change
  Balance balance_;

  std::mutex updating_;  // guards the rest, and is never waited for
  std::vector<Option> options_;
  double nominal_ns_;
  TrialBudget& budget_;
  Stock* stock_;
  int64_t expected_calls_;
  const Plan* favourite_ = nullptr;
  std::unique_ptr<Learner> learner_;
  uint32_t calls_per_sample_ = 1;
  double spent_ns_ = 0;
  double calls_at_review_ = 0;
  double tidy_at_ns_ = HUGE_VAL;  // when the copies of plans that lost are dropped
};

}  // namespace shunt::sparse
