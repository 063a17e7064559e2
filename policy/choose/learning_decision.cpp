#include "policy/choose/learning_decision.hpp"

#include "backends/plan_name.hpp"
#include "backends/system/hash.hpp"
#include "policy/choose/costs.hpp"
#include "policy/choose/shortlist.hpp"
#include "policy/model/host_threads.hpp"
#include "policy/model/roofline.hpp"

namespace shunt {
namespace {

// Timing a shorter call takes it off its quick path, which changes more than the choice of plan does.
constexpr float shortest_learned_ns = 20;
// Waking a host's threads costs the rest of the run more than this, so the pool starts at once in their
// place.
constexpr double worth_sparing_host_ns = 3e6;
// Ranking a class's plans takes 12 us, which a plan repays here if it saves an eighth of each call. Most of
// the 1,600 classes of a sparse factorisation never get this far.
constexpr double tiny_call_ns = 3000, worth_ranking_ns = 100'000;

class TryLock {
 public:
  explicit TryLock(std::atomic_flag& flag)
      : flag_(flag), held_(!flag.test_and_set(std::memory_order_acquire)) {}
  TryLock(const TryLock&) = delete;
  ~TryLock() {
    if (held_) flag_.clear(std::memory_order_release);
  }
  explicit operator bool() const { return held_; }

 private:
  std::atomic_flag& flag_;
  bool held_;
};

}  // namespace

LearningDecision::LearningDecision(const ShapeClass& shape, const Situation& situation, AutoPolicy& policy)
    : Decision(&host_plan), shape_(shape), situation_(situation), policy_(policy) {
  const Call call = shape.largest_call();
  const bool has_fast_host = situation.host == Vendor::openblas || situation.host == Vendor::mkl;
  if (has_fast_host && nominal_ns(call) < tiny_call_ns &&
      (situation.host_threads == 1 || !may_wake_host(situation.host, call))) {
    calls_before_ranking_ = static_cast<uint64_t>(worth_ranking_ns / nominal_ns(call));
    picks_.front().account.reason = Reason::waiting;
  } else {
    choose_by_model();
  }
}

void LearningDecision::choose_by_model() {
  const Ranking ranked = policy_.rank(shape_, situation_);
  const auto is_usable = [](const Ranked& entry) {
    return entry.plan.backend == nullptr || entry.plan.backend->load_if_earned(0);
  };
  const Ranked& usable = *std::ranges::find_if(ranked, is_usable);
  before_setup_ = note_pick(*std::ranges::find_if(
      ranked, [&](const Ranked& entry) { return entry.plan.setup_ns == 0 && is_usable(entry); }));
  if (predicted_ns_ == 0) predicted_ns_ = static_cast<float>(usable.expected_ns);
  // Of the better plans, the one whose backend pays for itself soonest. Those that are better still come
  // after.
  const auto gain_ns = [&](const Ranked& entry) { return usable.cost_ns() - entry.cost_ns(); };
  const Ranked* hoped = std::ranges::max_element(ranked.data(), &usable, {}, [&](const Ranked& entry) {
    return gain_ns(entry) / (entry.plan.backend->load_cost_ns() + 1);
  });
  if (hoped != &usable && is_threaded_host(usable.plan, usable.weight) &&
      hoped->plan.backend->load_cost_ns() <= worth_sparing_host_ns &&
      hoped->plan.backend->load_if_earned(worth_sparing_host_ns))
    return choose_by_model();
  hoped_gain_ns_ = static_cast<float>(gain_ns(*hoped));
  hoped_ = hoped != &usable ? intern(hoped->plan) : nullptr;
  const Plan* plan = note_pick(usable);
  if (learner_) learner_->promote(plan);
  plan_ = learner_ ? learner_->next_plan() : plan;
  incumbent_ = learner_ ? learner_->incumbent() : plan;
  calls_before_ranking_ = 0;
  log_choice("the model", shape_, *plan_);
}

const Plan* LearningDecision::note_pick(const Ranked& entry) {
  const Plan* plan = intern(entry.plan);
  auto* place = std::ranges::find(picks_.begin(), picks_.end() - 1, plan, &Pick::plan);
  *place = {plan, entry.account};
  std::rotate(picks_.begin(), place, place + 1);
  return plan;
}

Account LearningDecision::account(const Plan* plan) {
  const TryLock lock(updating_);
  if (!lock) return {};
  if (const auto account = learner_ ? learner_->account(plan, picks_.front()) : std::nullopt) return *account;
  const auto* pick = std::ranges::find(picks_, plan, &Pick::plan);
  if (pick == picks_.end() || !pick->account.reason)
    return {plan == &host_plan ? Reason::declined : Reason::waiting};
  Account account = pick->account;
  if (pick != picks_.begin() || hoped_ != nullptr) account.reason = Reason::waiting;
  return account;
}

const Plan* LearningDecision::begin(uint64_t calls, uint64_t shape_calls) {
  if (calls_before_ranking_.load(std::memory_order_relaxed) > 0) {
    if (const TryLock lock(updating_); lock && calls >= calls_before_ranking_) {
      choose_by_model();
    } else if (lock) {
      calls_before_ranking_ -= calls;
    }
  }
  if (hoped_.load(std::memory_order_relaxed) != nullptr) {
    for (const TryLock lock(updating_); lock && hoped_ != nullptr;) {
      Backend& backend = *hoped_.load()->backend;
      if (!backend.load_if_earned(hoped_gain_ns_ * static_cast<double>(calls)) && !backend.left_out()) break;
      choose_by_model();
    }
  }
  const Plan* plan = plan_;
  return shape_calls >= calls_to_pay_setup(*plan) ? plan : before_setup_.load();
}

void LearningDecision::observe(const Sample& sample) {
  policy_.budget().earn(sample.ns * sample.calls);
  const TryLock lock(updating_);
  if (!lock) return;
  if (!learner_) {
    spent_ns_ += sample.ns * sample.calls;
    if (spent_ns_ >= worth_learning_ns && predicted_ns_ >= shortest_learned_ns &&
        policy_.has_room_for_learner())
      start_learning();
    return;
  }
  const Plan* incumbent = learner_->incumbent();
  if (const std::optional<Surprise> surprise = learner_->observe(sample))
    policy_.heed(*surprise, shape_, situation_);
  plan_.store(learner_->next_plan(), std::memory_order_release);
  duelling_.store(learner_->duelling(), std::memory_order_relaxed);
  if (learner_->incumbent() == incumbent) return;
  incumbent_ = learner_->incumbent();
  log_choice("trial", shape_, *learner_->incumbent());
}

Step LearningDecision::next(double call_ns, uint64_t shape_calls) const {
  const Plan* plan = plan_;
  const uint32_t calls = calls_between_samples(call_ns);
  if (const uint64_t due = calls_to_pay_setup(*plan); shape_calls < due) {
    return {before_setup_, static_cast<uint32_t>(std::min<uint64_t>(due - shape_calls + 1, calls))};
  }
  return {plan, duelling_.load(std::memory_order_relaxed) ? 1 : calls};
}

const Plan* LearningDecision::settled(uint64_t shape_calls) const {
  const Plan* plan = incumbent_;
  return shape_calls >= calls_to_pay_setup(*plan) ? plan : before_setup_.load();
}

void LearningDecision::start_learning() {
  const Call call = shape_.typical_call();
  // A run like the last one looks again at what that measured, but only in its second half.
  const Lesson* lesson = policy_.lesson_for(shape_, situation_);
  const std::vector<Candidate> candidates =
      shortlist(policy_.rank(shape_, situation_), plan_, !host_oversteps(call, situation_),
                lesson != nullptr ? lesson->spent_ns / 2 : 0);
  learner_ = std::make_unique<Learner>(candidates, plan_, nominal_ns(call), spent_ns_, policy_.budget());
  policy_.enrol(*this);
}

std::optional<Lesson> LearningDecision::news() {
  const TryLock lock(updating_);
  if (!lock || (!learner_->has_duelled() && policy_.lesson_for(shape_, situation_) != nullptr))
    return std::nullopt;
  const std::vector<Candidate> measured = learner_->measured();
  if (measured.empty()) return std::nullopt;
  Lesson lesson = new_lesson(policy_.key_for(shape_, situation_), learner_->spent_ns());
  for (size_t i = 0; i < std::min(measured.size(), lesson.times.size()); ++i)
    lesson.times[i] = {stable_hash(name_of(*measured[i].plan)),
                       std::max(static_cast<float>(measured[i].expected_ns), 1.0F)};
  return lesson;
}

// Supposes that the plan saves a tenth of a call, and at least the 15 ns by which a general kernel starts
// later.
uint64_t LearningDecision::calls_to_pay_setup(const Plan& plan) const {
  if (plan.setup_ns == 0) return 0;
  return static_cast<uint64_t>(static_cast<float>(plan.setup_ns) / std::max(predicted_ns_ / 10, 15.0F));
}

}  // namespace shunt
