#include "policy/sparse/course.hpp"

#include <algorithm>

#include "backends/plan_name.hpp"
#include "backends/system/log.hpp"
#include "policy/choose/costs.hpp"

namespace shunt::sparse {
namespace {

// By how much the model is likely to be out, about one of Shunt's plans and about the host.
constexpr double own_margin = 1.5, host_margin = 2.5;

bool is_loaded(const Plan& plan) { return plan.backend == nullptr || plan.backend->ready(); }

}  // namespace

Course::Course(std::vector<Option> options, const Rule& rule, int64_t nominal_ns, TrialBudget& budget,
               Stock* stock, int64_t expected_calls)
    : mode_(rule.mode),
      dice_(rule.dice.get()),
      options_(std::move(options)),
      nominal_ns_(static_cast<double>(nominal_ns)),
      budget_(budget),
      stock_(stock),
      expected_calls_(expected_calls) {
  if (dice_ != nullptr) {
    std::erase_if(options_, [&](const Option& option) { return !prepare(option, true); });
  } else {
    follow_model(1);
  }
}

const Option& Course::option_of(const Plan* plan) const {
  return *std::ranges::find(options_, plan, &Option::plan);
}

// That of a fixed policy does not depend on what has been loaded or converted for others.
double Course::price_ns(const Option& option) const {
  if (mode_ == Mode::forced || option.plan == &host_plan) return 0;
  const double load_ns = option.plan->backend->load_cost_ns();
  if (mode_ == Mode::fixed) return option.conversion_ns + std::max(load_ns - unnoticed_load_ns, 0.0);
  return (option.needs_copy() && !stock_->finds(*option.plan) ? option.conversion_ns : 0) +
         (is_loaded(*option.plan) ? 0 : load_ns);
}

bool Course::prepare(const Option& option, bool for_trial) {
  if (!is_loaded(*option.plan) && !option.plan->backend->load()) return false;
  return !option.needs_copy() || stock_->finds(*option.plan) || stock_->makes(option, for_trial);
}

void Course::follow_model(double new_calls) {
  const double calls = static_cast<double>(std::max<int64_t>({counted_calls(), expected_calls_, 1}));
  while (true) {
    const double standing_ns = favourite_ != nullptr ? option_of(favourite_).cost_ns() : HUGE_VAL;
    const Option* best = nullptr;
    double least_ns = standing_ns;
    for (const Option& option : options_) {
      if (favourite_ != nullptr && option.cost_ns() >= standing_ns) continue;
      const double ns = option.cost_ns() + price_ns(option) / calls;
      if (ns < least_ns || (best == nullptr && favourite_ == nullptr)) best = &option, least_ns = ns;
    }
    if (best == nullptr) break;
    if (best->needs_copy() && stock_->is_guessing()) {
      options_ = stock_->revised_options();
      learner_.reset();
      favourite_ = nullptr;
    } else if (prepare(*best, false)) {
      favourite_ = best->plan;
      learner_.reset();
      plan_.store(favourite_, std::memory_order_release);
      if (stock_ != nullptr) stock_->keep_only(*favourite_);
      if (logs(LogLevel::debug))
        log(LogLevel::debug, "sparse product: %s, by the model", name_of(*favourite_).c_str());
      break;
    } else {
      give_up(best->plan);
      if (options_.empty()) throw std::bad_alloc();
    }
  }
  // Many courses together may pay for the pool where none would alone.
  const Option& cheapest = *std::ranges::min_element(
      options_, {}, [](const Option& option) { return option.needs_copy() ? HUGE_VAL : option.cost_ns(); });
  const double gain_ns = option_of(favourite_).cost_ns() - cheapest.cost_ns();
  if (mode_ == Mode::learn && gain_ns > 0 && !is_loaded(*cheapest.plan))
    cheapest.plan->backend->load_if_earned(gain_ns * new_calls);
}

// With a plan on a copy go the other thread counts of its format.
void Course::give_up(const Plan* plan) {
  const bool needs_copy = option_of(plan).needs_copy() && is_loaded(*plan);
  const Plan* incumbent = learner_ ? learner_->incumbent() : favourite_;
  const auto goes = [&](const Plan* other) {
    return other == plan || (needs_copy && other->algorithm == plan->algorithm);
  };
  favourite_ = incumbent != nullptr && goes(incumbent) ? nullptr : incumbent;
  learner_.reset();
  std::erase_if(options_, [&](const Option& option) { return goes(option.plan); });
  if (favourite_ != nullptr) plan_.store(favourite_, std::memory_order_release);
}

void Course::start_learner() {
  std::vector<Candidate> candidates;
  const bool is_guess = stock_ != nullptr && stock_->is_guessing();
  for (const Option& option : options_) {
    if (option.needs_copy() && is_guess) continue;
    candidates.push_back({.plan = option.plan,
                          .expected_ns = option.ns,
                          .margin = option.plan == &host_plan ? host_margin : own_margin,
                          .weight = option.weight,
                          .rest_ns = option.needs_copy() ? price_ns(option) / TrialBudget::share : 0});
  }
  learner_ = std::make_unique<Learner>(candidates, favourite_, nominal_ns_, spent_ns_, budget_);
}

void Course::learn(const Sample& sample) {
  const Plan* incumbent = learner_->incumbent();
  learner_->observe(sample);
  if (learner_->incumbent() != incumbent && logs(LogLevel::debug))
    log(LogLevel::debug, "sparse product: %s, by trial", name_of(*learner_->incumbent()).c_str());
  if (const Plan* next = learner_->next_plan(); next != plan_.load(std::memory_order_relaxed)) {
    const Option& option = option_of(next);
    budget_.pay(price_ns(option));
    if (!prepare(option, true)) return give_up(next);
    plan_.store(next, std::memory_order_release);
    // Long enough for a return match.
    tidy_at_ns_ = 1.5 * spent_ns_;
  } else if (spent_ns_ > tidy_at_ns_ && !learner_->duelling() && stock_ != nullptr) {
    stock_->keep_only(*next);
    tidy_at_ns_ = HUGE_VAL;
  }
}

Account Course::account_of(const Plan* plan) noexcept {
  if (dice_ != nullptr) return {Reason::setting};
  const std::unique_lock lock(updating_, std::try_to_lock);
  Account account;
  if (!lock || favourite_ == nullptr) return account;
  unnoticed([&] {
    const bool was_asked_for = mode_ == Mode::forced || mode_ == Mode::host;
    Pick pick{favourite_, {was_asked_for ? Reason::setting : Reason::model}};
    if (const auto host = std::ranges::find(options_, &host_plan, &Option::plan); host != options_.end())
      pick.account.host_ratio = static_cast<float>(host->ns / option_of(favourite_).ns);
    account = (learner_ ? learner_->account(plan, pick) : std::nullopt)
                  .value_or(plan == favourite_ ? pick.account : Account{Reason::waiting});
  });
  return account;
}

void Course::observe(const Plan* asked, const Plan* taken, int64_t ns, int64_t nominal_ns) noexcept {
  const std::unique_lock lock(updating_, std::try_to_lock);
  if (!lock) return;
  unnoticed([&] {
    const Sample sample{taken, static_cast<double>(ns), static_cast<double>(nominal_ns),
                        static_cast<double>(calls_per_sample_)};
    const auto calls = static_cast<double>(counted_calls_ += calls_per_sample_);
    spent_ns_ += sample.ns * sample.calls;
    budget_.earn(sample.ns * sample.calls);
    try {
      // A copy that declines is not asked again.
      const auto declined =
          std::ranges::find(options_, taken != asked && asked == plan_ ? asked : nullptr, &Option::plan);
      if (declined != options_.end() && declined->needs_copy()) give_up(asked);
      if (favourite_ == nullptr || calls >= 1.1 * calls_at_review_)
        follow_model(calls - std::exchange(calls_at_review_, calls));
      if (learner_) {
        learn(sample);
      } else if (spent_ns_ >= worth_learning_ns && options_.size() > 1) {
        start_learner();
      }
    } catch (const std::bad_alloc&) {
      learner_.reset();
    }
    calls_per_sample_ = learner_ && learner_->duelling() ? 1 : calls_between_samples(sample.ns);
    untimed_calls_.store(calls_per_sample_ - 1, std::memory_order_relaxed);
  });
}

}  // namespace shunt::sparse
