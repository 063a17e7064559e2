// `random`, for tests: any plan for any call, drawn from a seed, wherever `auto` could change its mind.
#pragma once

#include "policy/choose/dice.hpp"
#include "policy/choose/fixed_policy.hpp"

namespace shunt {

// Of "random" or "random:SEED", and nothing for any other name.
std::optional<uint64_t> seed_in(std::string_view policy_name);

// For the calls that `auto` must not vary: one plan for a class, among those that `static` may take.
class SeededPolicy final : public FixedPolicy {
 public:
  SeededPolicy(Adviser& adviser, uint64_t seed) : repeatable_(adviser), dice_(seed) {}

  Ranking rank(const ShapeClass& shape, const Situation& situation) const override;

 private:
  StaticPolicy repeatable_;
  Dice dice_;
};

class RandomPolicy final : public Policy {
 public:
  RandomPolicy(Adviser& adviser, uint64_t seed) : adviser_(adviser), dice_(seed), settled_(adviser, seed) {}

  Mode mode() const override { return Mode::random; }
  std::unique_ptr<Decision> decide(const ShapeClass& shape, const Situation& situation) override;

 private:
  Adviser& adviser_;
  Dice dice_;
  SeededPolicy settled_;
};

}  // namespace shunt
