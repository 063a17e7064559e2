#include "policy/choose/learner.hpp"

#include <algorithm>
#include <numeric>

#include "backends/backend.hpp"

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
// The roofline is often out by this much, either way.
constexpr double model_doubt = 1.25;
// Even a clear loser is tried again after this long, since the machine's load changes.
constexpr double longest_rest_ns = 20e9;
// After one threaded call, OpenBLAS's workers spin for 130 ms, and slow the pool by about a tenth.
constexpr double host_aftermath_ns = 13e6;
// Samples of other plans, from other threads or from shapes too new to be set up, that end a duel.
constexpr int most_strays = 256;

int run_length(double call_ns) {
  if (call_ns >= long_call_ns) return long_call_run;
  return static_cast<int>(std::clamp<double>(run_ns / call_ns, shortest_run, 32));
}

double warm_up_for(const Plan& plan, double call_ns) {
  if (call_ns >= long_call_ns) return 0;
  return plan.threads > 1 ? waking_ns : 1;
}

}  // namespace

// The mean of all but the slowest quarter: interruptions only ever add time.
double Learner::Run::typical() const {
  std::array<float, longest> sorted = ratios_;
  const int kept = std::max(count_ * 3 / 4, 1);
  std::partial_sort(sorted.begin(), sorted.begin() + kept, sorted.begin() + count_);
  return std::accumulate(sorted.begin(), sorted.begin() + kept, 0.0) / kept;
}

Learner::Learner(const std::vector<Candidate>& candidates, const Plan* incumbent, double host_handicap,
                 double spent_ns, TrialBudget& budget)
    : budget_(budget), host_handicap_(host_handicap), spent_ns_(spent_ns) {
  arms_.reserve(candidates.size());
  for (const Candidate& candidate : candidates) arms_.push_back({candidate.plan, candidate.predicted_ns});
  crown(std::ranges::find(arms_, incumbent, &Arm::plan) - arms_.begin());
}

void Learner::observe(const Sample& sample) {
  spent_ns_ += sample.ns * sample.calls;
  if (phase_ == Phase::waiting) {
    if (spent_ns_ >= review_ns_) consider_duel(sample.ns);
  } else if (sample.plan != next_plan()) {
    if (++strays_ < most_strays) return;
    arms_[challenger_].due_ns = 2 * spent_ns_;
    phase_ = Phase::waiting;
  } else if (phase_ == Phase::incumbent) {
    time_incumbent(sample);
  } else {
    time_challenger(sample);
  }
}

void Learner::promote(const Plan* plan) {
  const auto arm = std::ranges::find(arms_, plan, &Arm::plan);
  if (arm == arms_.end() || arm->duels > 0 || arm->relative >= 1) return;
  crown(arm - arms_.begin());
  phase_ = Phase::waiting;
}

void Learner::consider_duel(double call_ns) {
  review_ns_ = spent_ns_ * 1.05;
  const auto promise = [](const Arm& arm) {
    return arm.duels == 0 ? arm.relative / model_doubt : arm.relative;
  };
  const auto usable = [&](const Backend* backend) {
    return backend == nullptr || backend->ready() ||
           (!backend->left_out() && !backend->loading() && budget_.affords(backend->load_cost_ns()));
  };
  Arm* best = nullptr;
  for (Arm& arm : arms_) {
    if (&arm == &arms_[incumbent_] || arm.due_ns > spent_ns_ || !usable(arm.plan->backend)) continue;
    if (!affords(aftermath_ns(arm))) continue;
    // Loading is only for a plan that could win.
    if (arm.plan->backend != nullptr && !arm.plan->backend->ready() && promise(arm) >= 1) continue;
    if (best == nullptr || promise(arm) < promise(*best)) best = &arm;
  }
  if (best == nullptr) return;

  run_length_ = run_length(call_ns);
  warm_up_ns_ = warm_up_for(*best->plan, call_ns);
  const double duel_ns = run_length_ * call_ns + (warm_up_ns_ > 0 ? std::max(warm_up_ns_, call_ns) : 0);
  const double feared_ratio = std::max(best->relative, 0.9) * (best->duels == 0 ? model_doubt : 1.1);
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

double Learner::aftermath_ns(const Arm& arm) const {
  return arm.plan == &host_plan && host_handicap_ > 1 && incumbent()->threads > 1 ? host_aftermath_ns : 0;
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

void Learner::time_challenger(const Sample& sample) {
  lose(std::max(sample.ns - incumbent_ratio_ * sample.nominal_ns, 0.0) * sample.calls);
  if (warm_up_ns_ > 0) {
    warm_up_ns_ -= sample.ns;
    return;
  }
  run_.add(sample.ns / sample.nominal_ns);
  const bool hopeless = 2 * run_.count() >= run_length_ && run_.typical() > incumbent_ratio_ * hopeless_ratio;
  if (hopeless || run_.count() >= run_length_) judge();
}

void Learner::judge() {
  phase_ = Phase::waiting;
  review_ns_ = 0;
  Arm& arm = arms_[challenger_];
  ++arm.duels;
  arm.relative = run_.typical() * handicap(challenger_) / (incumbent_ratio_ * handicap(incumbent_));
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
}

void Learner::crown(size_t arm) {
  const double scale = arms_[arm].relative;
  for (Arm& each : arms_) {
    each.relative /= scale;
    each.won_narrowly = false;
  }
  incumbent_ = arm;
}

}  // namespace shunt
