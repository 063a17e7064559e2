#include "policy/choose/random_policy.hpp"

#include "backends/plan_name.hpp"
#include "backends/system/hash.hpp"
#include "backends/system/text.hpp"

namespace shunt {
namespace {

constexpr uint64_t default_seed = 1;

// It passes for a learner, since only those are asked again after a call.
class RandomDecision final : public Decision {
 public:
  RandomDecision(const ShapeClass& shape, std::vector<Pick> picks, Dice& dice)
      : Decision(&host_plan), shape_(shape), picks_(std::move(picks)), dice_(dice) {}

  bool learns() const override { return true; }
  const Plan* begin(uint64_t /*calls*/, uint64_t shape_calls) override { return settled(shape_calls); }

  // That plan never runs, since the very next call is to begin with a draw.
  Step next(double /*call_ns*/, uint64_t /*shape_calls*/) const override { return {&host_plan, 1}; }

  const Plan* settled(uint64_t /*shape_calls*/) const override {
    const Plan* plan = picks_[dice_.roll(picks_.size())].plan;
    log_choice("a draw", shape_, *plan);
    return plan;
  }

  Account account(const Plan* plan) override {
    const auto pick = std::ranges::find(picks_, plan, &Pick::plan);
    return pick != picks_.end() ? pick->account : Account{};
  }

 private:
  ShapeClass shape_;
  std::vector<Pick> picks_;
  Dice& dice_;
};

}  // namespace

std::optional<uint64_t> seed_in(std::string_view policy_name) {
  const size_t colon = policy_name.find(':');
  if (trimmed(policy_name.substr(0, colon)) != "random") return std::nullopt;
  if (colon == std::string_view::npos) return default_seed;
  const std::string_view digits = trimmed(policy_name.substr(colon + 1));
  uint64_t seed = 0;
  const auto [end, error] = std::from_chars(digits.begin(), digits.end(), seed);
  return error == std::errc{} && end == digits.end() ? std::optional(seed) : std::nullopt;
}

// Each plan draws its own place, so the choice does not depend on the calls before it. A stage has the same
// backend at every size: ggev calls ormqr on more columns if vectors are wanted, and expects the same bits.
Ranking SeededPolicy::rank(const ShapeClass& shape, const Situation& situation) const {
  const uint64_t sizes = shape.m | shape.n << 8 | shape.k << 16;
  const uint32_t routine = stable_hash(shape.routine->name);
  Ranking ranking = repeatable_.rank(shape, situation);
  std::ranges::sort(ranking, {}, [&](const Ranked& entry) {
    return std::pair(
        is_stage(*shape.routine) ? dice_.fixed_for(stable_hash(backend_in(entry.name), routine)) : 0,
        dice_.fixed_for(sizes << 32 | stable_hash(entry.name, routine + shape.flags)));
  });
  for (Ranked& entry : ranking) entry.account.reason = Reason::setting;
  return ranking;
}

std::unique_ptr<Decision> RandomPolicy::decide(const ShapeClass& shape, const Situation& situation) {
  if (situation.settled || shape.routine->operation->freedom == Freedom::settled)
    return settled_.decide(shape, situation);
  Ranking ranking = adviser_.rank(shape, situation);
  // So that a seed means the same under any model.
  std::ranges::sort(ranking, {}, &Ranked::name);
  std::vector<Pick> picks;
  for (Ranked& entry : ranking) {
    entry.account.reason = Reason::setting;
    if (entry.plan.backend == nullptr || entry.plan.backend->load())
      picks.push_back({intern(entry.plan), entry.account});
  }
  return std::make_unique<RandomDecision>(shape, std::move(picks), dice_);
}

}  // namespace shunt
