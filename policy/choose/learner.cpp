#include "policy/choose/learner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <utility>

#include "backends/backend.hpp"
#include "policy/choose/costs.hpp"

namespace shunt {
namespace {

// A side of a duel lasts about this long: some clocks tick only every 10 ns.
constexpr double run_ns = 30'000;
constexpr int shortest_run = 3;
// Longer calls average out their own noise, and need no warm-up.
constexpr double long_call_ns = 2e6;
constexpr int long_call_run = 2;
// A challenger's first calls find its code out of the cache and the workers asleep, for about this long.
constexpr double waking_ns = 120'000;
// The same plan timed twice differs by 2%.
constexpr double winning_ratio = 0.97;
constexpr double clear_winning_ratio = 0.8;  // anything closer has to win twice running
constexpr double close_ratio = 1.15;
constexpr double hopeless_ratio = 1.5;
// A shared machine's speed varies by this much, with no change in the order of its plans.
constexpr double ordinary_misfit = 1.4;
// A plan that beats the forecast for its rival by this much has found a short cut in the data, such as zeros.
constexpr double misfit_of_data = 3;
// Even a clear loser is tried again after this long, since the machine's load changes.
constexpr double longest_rest_ns = 20e9;
// After one threaded call, OpenBLAS's workers spin for 130 ms, and slow the pool by about a tenth.
constexpr double host_aftermath_ns = 13e6;
// Samples of other plans, from other threads or from shapes too new to be set up, that end a duel.
constexpr int most_strays = 256;

int run_length(double call_ns, int longest) {
  if (call_ns >= long_call_ns) return long_call_run;
  return static_cast<int>(std::clamp<double>(run_ns / call_ns, shortest_run, longest));
}

double warm_up_for(const Plan& plan, double call_ns) {
  if (call_ns >= long_call_ns) return 0;
  return plan.threads > 1 ? waking_ns : 1;
}

}  // namespace

bool has_chance(double relative, double margin) { return relative < winning_ratio * margin; }

// The mean of all but the slowest quarter: interruptions only ever add time.
double Learner::Run::typical() const {
  std::array<float, longest> sorted = ratios_;
  const int kept = std::max(count_ * 3 / 4, 1);
  std::partial_sort(sorted.begin(), sorted.begin() + kept, sorted.begin() + count_);
  return std::accumulate(sorted.begin(), sorted.begin() + kept, 0.0) / kept;
}

Learner::Learner(const std::vector<Candidate>& candidates, const Plan* incumbent, double nominal_ns,
                 double spent_ns, TrialBudget& budget)
    : budget_(budget), nominal_ns_(nominal_ns), spent_ns_(spent_ns) {
  arms_.reserve(candidates.size());
  for (const Candidate& each : candidates)
    arms_.push_back({each, each.expected_ns * each.weight, each.rest_ns});
  crown(std::ranges::find(arms_, incumbent, &Arm::plan) - arms_.begin());
}

std::optional<Surprise> Learner::observe(const Sample& sample) {
  spent_ns_ += sample.ns * sample.calls;
  if (sample.plan == incumbent()) note_pace(sample);
  if (phase_ == Phase::waiting) {
    if (spent_ns_ >= review_ns_) consider_duel(sample.ns);
  } else if (sample.plan != next_plan()) {
    if (++strays_ < most_strays) return std::nullopt;
    arms_[challenger_].due_ns = 2 * spent_ns_;
    phase_ = Phase::waiting;
  } else if (phase_ == Phase::incumbent) {
    time_incumbent(sample);
  } else {
    return time_challenger(sample);
  }
  return std::nullopt;
}

void Learner::note_pace(const Sample& sample) {
  paces_ = {sample.ns / sample.nominal_ns, paces_[0], paces_[1]};
}

// The median of three, and the lesser of two.
double Learner::incumbent_ns() const {
  std::array<double, 3> sorted = paces_;
  std::ranges::sort(sorted);
  return sorted[1] * nominal_ns_;
}

double Learner::distrust() const {
  const double ratio = incumbent_ns() / arms_[incumbent_].expected_ns;
  return ratio == 0 ? 1 : std::max(std::max(ratio, 1 / ratio) / ordinary_misfit, 1.0);
}

bool Learner::has_duelled() const {
  return std::ranges::any_of(arms_, [](const Arm& arm) { return arm.duels > 0; });
}

std::vector<Candidate> Learner::measured() const {
  const Arm& holder = arms_[incumbent_];
  const double cost_ns =
      (incumbent_ns() > 0 ? incumbent_ns() : incumbent_ratio_ * nominal_ns_) * holder.weight;
  std::vector<Candidate> plans;
  for (const Arm& arm : arms_) {
    if (cost_ns == 0 || !(&arm == &holder || arm.is_measured || arm.duels > 0)) continue;
    // A win that has not been repeated does not count.
    const double relative = arm.duels > 0 && &arm != &holder ? std::max(arm.relative, 1.01) : arm.relative;
    plans.push_back({.plan = arm.plan, .expected_ns = relative * cost_ns / arm.weight, .weight = arm.weight});
  }
  std::ranges::stable_sort(plans, {}, [](const Candidate& each) { return each.expected_ns * each.weight; });
  return plans;
}

std::optional<Account> Learner::account(const Plan* plan, const Pick& pick) const {
  const auto find = [&](const Plan* wanted) {
    const auto found = std::ranges::find(arms_, wanted, &Arm::plan);
    return found != arms_.end() ? &*found : nullptr;
  };
  const Arm* arm = find(plan);
  if (arm == nullptr || !(arm->is_timed || arm->duels > 0 || (duelling() && arm == &arms_[challenger_])))
    return std::nullopt;
  const auto time_over_arms = [&](const Arm& other) {
    return static_cast<float>(other.relative / other.weight * arm->weight / arm->relative);
  };
  Account account{plan == incumbent() ? Reason::won : Reason::trial};
  if (const Arm* host = find(&host_plan); host != nullptr && host->is_timed && arm->is_timed) {
    account.is_measured = true;
    account.host_ratio = time_over_arms(*host);
  } else if (const Arm* picked = find(pick.plan)) {
    account.is_measured = pick.account.is_measured && picked->is_timed && arm->is_timed;
    account.host_ratio = pick.account.host_ratio * time_over_arms(*picked);
  }
  return account;
}

void Learner::promote(const Plan* plan) {
  const auto arm = std::ranges::find(arms_, plan, &Arm::plan);
  if (arm == arms_.end() || arm->duels > 0 || arm->relative >= 1) return;
  if (incumbent_ns() > 0 && arm->expected_ns > incumbent_ns() * misfit_of_data) return;
  crown(arm - arms_.begin());
  for (Arm& each : arms_) each.is_timed = false;
  phase_ = Phase::waiting;
}

void Learner::consider_duel(double call_ns) {
  review_ns_ = spent_ns_ * 1.05;
  const double distrust = this->distrust();
  const auto promise = [](const Arm& arm) {
    return arm.duels == 0 ? arm.relative / std::sqrt(arm.margin) : arm.relative;
  };
  const auto usable = [&](const Backend* backend) {
    return backend == nullptr || backend->ready() ||
           (!backend->left_out() && !backend->loading() && budget_.affords(backend->load_cost_ns()));
  };
  Arm* best = nullptr;
  for (Arm& arm : arms_) {
    if (&arm == &arms_[incumbent_] || arm.due_ns > spent_ns_ || !usable(arm.plan->backend)) continue;
    if ((arm.duels == 0 && !has_chance(arm.relative, arm.margin * distrust)) || !affords(aftermath_ns(arm)))
      continue;
    if (best == nullptr || promise(arm) < promise(*best)) best = &arm;
  }
  if (best == nullptr) return;

  run_length_ = run_length(call_ns, Run::longest);
  warm_up_ns_ = warm_up_for(*best->plan, call_ns);
  const double duel_ns = run_length_ * call_ns + (warm_up_ns_ > 0 ? std::max(warm_up_ns_, call_ns) : 0);
  const double feared_ratio =
      std::max(best->relative, 0.9) * (best->duels == 0 ? std::clamp(best->margin, 1.1, 1.25) : 1.1);
  const double feared_loss_ns = duel_ns * std::max(feared_ratio - 1, 0.05) + best->plan->setup_ns;
  if (!affords(feared_loss_ns + aftermath_ns(*best))) return;
  if (Backend* backend = best->plan->backend; backend != nullptr && !backend->ready()) {
    budget_.pay(backend->load_cost_ns());
    if (!backend->load()) return;
  }
  lose(aftermath_ns(*best));
  challenger_ = best - arms_.data();
  phase_ = Phase::incumbent;
  strays_ = 0;
  run_ = {};
}

double Learner::aftermath_ns(const Arm& arm) {
  return is_threaded_host(*arm.plan, arm.weight) ? host_aftermath_ns : 0;
}

bool Learner::affords(double loss_ns) const {
  return lost_ns_ + loss_ns <= spent_ns_ * TrialBudget::share && budget_.affords(loss_ns);
}

void Learner::lose(double loss_ns) {
  lost_ns_ += loss_ns;
  budget_.pay(loss_ns);
}

void Learner::time_incumbent(const Sample& sample) {
  run_.add(sample.ns / sample.nominal_ns);
  if (run_.count() < run_length_) return;
  incumbent_ratio_ = run_.typical();
  phase_ = Phase::challenger;
  run_ = {};
}

std::optional<Surprise> Learner::time_challenger(const Sample& sample) {
  lose(std::max(sample.ns - incumbent_ratio_ * sample.nominal_ns, 0.0) * sample.calls);
  if (warm_up_ns_ > 0) {
    warm_up_ns_ -= sample.ns;
    return std::nullopt;
  }
  run_.add(sample.ns / sample.nominal_ns);
  const bool hopeless = 2 * run_.count() >= run_length_ && run_.typical() > incumbent_ratio_ * hopeless_ratio;
  return hopeless || run_.count() >= run_length_ ? judge() : std::nullopt;
}

std::optional<Surprise> Learner::judge() {
  phase_ = Phase::waiting;
  review_ns_ = 0;
  Arm& arm = arms_[challenger_];
  const double relative = run_.typical() * arm.weight / (incumbent_ratio_ * arms_[incumbent_].weight);
  const double error = std::log(relative / std::exchange(arm.relative, relative));
  const double excess = std::abs(error) - std::log(arm.margin) / 2;
  std::optional<Surprise> surprise;
  if (++arm.duels == 1 && !arm.is_measured && excess > 0)
    surprise = {arm.plan, incumbent(), std::copysign(excess, error)};
  arm.is_timed = arms_[incumbent_].is_timed = true;
  const bool won = arm.relative < winning_ratio;
  if (won && (arm.won_narrowly || arm.relative < clear_winning_ratio)) {
    // The loser gets an early return match, in case it was only unlucky.
    arms_[incumbent_].due_ns = spent_ns_ * 1.3;
    arms_[incumbent_].duels += 1;
    crown(challenger_);
  } else if (won) {
    arm.won_narrowly = true;
  } else {
    arm.won_narrowly = false;
    arm.due_ns = spent_ns_ + std::min(spent_ns_ * (arm.relative < close_ratio ? 1.5 : 7), longest_rest_ns);
  }
  return surprise;
}

void Learner::crown(size_t arm) {
  const double scale = arms_[arm].relative;
  for (Arm& each : arms_) {
    each.relative /= scale;
    each.won_narrowly = false;
  }
  incumbent_ = arm;
  paces_ = {};
}

}  // namespace shunt
