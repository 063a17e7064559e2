// The policies whose choice depends on the class, the situation and the stored model alone.
#pragma once

#include "policy/choose/adviser.hpp"
#include "policy/choose/policy.hpp"

namespace shunt {

// The first plan of a ranking whose backend loads.
class FixedPolicy : public Policy {
 public:
  std::unique_ptr<Decision> decide(const ShapeClass& shape, const Situation& situation) final;

  // The situation by which it decides that class.
  Situation deciding_situation(const ShapeClass& shape, const Situation& situation) const;

  // The plans that it may take, the one that it prefers first.
  virtual Ranking rank(const ShapeClass& shape, const Situation& situation) const = 0;

 private:
  Pick first_ready(const ShapeClass& shape, const Situation& situation) const;
  std::optional<Pick> plan_for_any_threads(const ShapeClass& shape, const Situation& situation) const;
};

// It cannot wait to see whether loading a backend or making a kernel pays, and so supposes a number of calls.
class StaticPolicy final : public FixedPolicy {
 public:
  // Whoever asks for `static`, or starts an MPI job, has a long run.
  static constexpr double calls_of_a_long_run = 500'000;
  // For the calls that `auto` must not vary.
  static constexpr double calls_of_any_run = 1000;

  explicit StaticPolicy(Adviser& adviser, double supposed_calls = calls_of_a_long_run)
      : adviser_(adviser), supposed_calls_(supposed_calls) {}

  Ranking rank(const ShapeClass& shape, const Situation& situation) const override;

 private:
  Adviser& adviser_;
  double supposed_calls_;
};

// The best plan of one backend, or one plan, wherever that is offered.
class ForcedPolicy final : public FixedPolicy {
 public:
  ForcedPolicy(Adviser& adviser, const std::string& name);

  Mode mode() const override { return Mode::forced; }
  Ranking rank(const ShapeClass& shape, const Situation& situation) const override;

  // Warns of a plan that no call was offered: its name may be misspelt.
  void finish() override;

 private:
  Adviser& adviser_;
  Backend* backend_;
  std::string name_;
  mutable std::atomic<bool> offered_{false};
};

}  // namespace shunt
