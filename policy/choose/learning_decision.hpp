// The decision of `auto` for one class: it waits for backends and kernels to pay, and hosts a learner.
#pragma once

#include <atomic>
#include <optional>

#include "policy/choose/auto_policy.hpp"

namespace shunt {

class LearningDecision final : public Decision {
 public:
  LearningDecision(const ShapeClass& shape, const Situation& situation, AutoPolicy& policy);

  bool learns() const override { return true; }
  const Plan* begin(uint64_t calls, uint64_t shape_calls) override;
  void observe(const Sample& sample) override;
  Step next(double call_ns, uint64_t shape_calls) const override;
  const Plan* settled(uint64_t shape_calls) const override;
  const Plan* unprepared() const override { return before_setup_; }
  Account account(const Plan* plan) override;

  // Nothing if the cache knows as much already.
  std::optional<Lesson> news();

 private:
  void choose_by_model();
  const Plan* note_pick(const Ranked& entry);
  void start_learning();
  uint64_t calls_to_pay_setup(const Plan& plan) const;

  ShapeClass shape_;
  Situation situation_;
  AutoPolicy& policy_;
  std::atomic<const Plan*> plan_{&host_plan};
  std::atomic<const Plan*> incumbent_{&host_plan};
  std::atomic<const Plan*> before_setup_{&host_plan};  // for a shape that is too new for `plan_`
  std::atomic<bool> duelling_{false};
  float predicted_ns_ = 0;
  std::atomic<uint64_t> calls_before_ranking_{0};  // which go to the host

  // Whoever fails to take this carries on without learning, and never waits.
  std::atomic_flag updating_;
  // The model's choice while its backend is not loaded yet, and what it would save on each call.
  std::atomic<const Plan*> hoped_{nullptr};
  float hoped_gain_ns_ = 0;
  std::array<Pick, 3> picks_{};  // the model's latest first
  double spent_ns_ = 0;
  std::unique_ptr<Learner> learner_;
};

}  // namespace shunt
