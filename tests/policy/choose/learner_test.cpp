// The learner, on simulated timings.
#include "policy/choose/learner.hpp"

#include <gtest/gtest.h>

#include <random>

#include "backends/backend.hpp"

namespace shunt::test {
namespace {

class FakeBackend final : public Backend {
 public:
  FakeBackend() : Backend("fake", false) {}
  void offer(const Call& /*call*/, int /*threads*/, std::vector<Offer>& /*offers*/) override {}
  double load_cost_ns() const override { return cost_ns; }

  double cost_ns = 0;
  bool broken = false;

 private:
  std::string open() override { return broken ? "it is broken" : ""; }
};

// Times over that of the first plan, which is the incumbent.
struct Speed {
  double predicted, actual;
};

struct Noise {
  double spread = 0.03;
  double outlier_share = 0;  // of calls that are interrupted, and take 20 times as long
  double size_spread = 0;    // among the calls of the class
};

class Simulation {
 public:
  Simulation(std::vector<Speed> speeds, double call_ns, Noise noise, unsigned seed, double margin = 1.6)
      : speeds(std::move(speeds)),
        call_ns_(call_ns),
        noise_(noise),
        random_(seed),
        plans_(this->speeds.size()) {
    std::vector<Candidate> candidates;
    for (size_t i = 0; i < plans_.size(); ++i) {
      plans_[i] = {i == 0 ? nullptr : &backend, "", 1 + static_cast<int>(i % 2)};
      candidates.push_back({&plans_[i], this->speeds[i].predicted * call_ns, margin});
    }
    learner_.emplace(candidates, plans_.data(), call_ns, 0, budget_);
  }

  // Returns the time of these calls, without noise, over what the first plan would have taken at first.
  double run(int calls) {
    double total = 0;
    for (int i = 0; i < calls; ++i) {
      const Plan* plan = learner_->next_plan();
      const double actual = speeds[plan - plans_.data()].actual;
      const double size = 1 + noise_.size_spread * uniform();
      const double delay =
          (1 + noise_.spread * (2 * uniform() - 1)) * (uniform() < noise_.outlier_share ? 20 : 1);
      const double ns = call_ns_ * size * actual * delay;
      budget_.earn(ns);
      learner_->observe({plan, ns, call_ns_ * size, 1});
      total += actual;
    }
    return total / calls;
  }

  ptrdiff_t incumbent() const { return learner_->incumbent() - plans_.data(); }

  std::vector<Speed> speeds;
  FakeBackend backend;

 private:
  double uniform() { return static_cast<double>(random_()) / 0x1p32; }

  double call_ns_;
  Noise noise_;
  std::mt19937 random_;
  std::vector<Plan> plans_;
  TrialBudget budget_;
  std::optional<Learner> learner_;
};

constexpr std::array call_times_ns{2e3, 5e4, 5e6};
constexpr unsigned seeds = 10;

// The model likes the wrong challenger, and underrates the best.
const std::vector<Speed> misjudged{{1, 1}, {0.8, 1.4}, {1.05, 0.9}, {1.2, 0.6}, {1.1, 2}};

TEST(Learner, FindsTheBestPlanThroughNoiseAndMixedSizes) {
  for (const double call_ns : call_times_ns) {
    for (unsigned seed = 0; seed < seeds; ++seed) {
      Simulation simulation(misjudged, call_ns, {.spread = 0.1, .size_spread = 2}, seed);
      simulation.run(20'000);
      EXPECT_EQ(simulation.incumbent(), 3) << call_ns << " ns, seed " << seed;
      EXPECT_LT(simulation.run(10'000), 0.6 * 1.02);
    }
  }
}

TEST(Learner, WaitsLongerToTryAHostWhoseThreadsWouldSpinOnThePoolsCores) {
  const auto first_trial_ms = [](double host_weight) {
    const Plan own{.threads = 2};
    TrialBudget budget;
    Learner learner({{&own, 1e5}, {&host_plan, 1.1e5, 1.5, host_weight}}, &own, 1e5, 0, budget);
    double spent_ns = 0;
    while (learner.next_plan() == &own && spent_ns < 1e10) {
      spent_ns += 1e5;
      budget.earn(1e5);
      learner.observe({&own, 1e5, 1e5, 1});
    }
    return spent_ns / 1e6;
  };
  EXPECT_NEAR(first_trial_ms(1.05), 750, 100);
  EXPECT_LT(first_trial_ms(1), 30);
}

TEST(Learner, TriesOnlyThePlansThatTheModelsDoubtLeavesAChance) {
  for (const auto& [margin, best] : {std::pair{1.1, 0}, {1.3, 1}, {1.6, 2}}) {
    Simulation simulation({{1, 1}, {1.2, 0.9}, {1.35, 0.8}}, 5e4, {}, 0, margin);
    const double time = simulation.run(20'000);
    EXPECT_EQ(simulation.incumbent(), best) << margin;
    EXPECT_EQ(time == 1, best == 0) << "a trial shows in the time";
  }
}

TEST(Learner, DoubtsAModelThatIsWrongAboutThePlanInUse) {
  Simulation simulation({{1, 3}, {1.5, 1.5}}, 5e4, {}, 0, 1.1);
  simulation.run(5000);
  EXPECT_EQ(simulation.incumbent(), 1);
}

TEST(Learner, ResistsOutliers) {
  for (const double call_ns : call_times_ns) {
    double total = 0;
    for (unsigned seed = 0; seed < seeds; ++seed) {
      Simulation simulation({{1, 1}, {0.9, 1.2}, {1, 1.3}, {1.1, 1.15}}, call_ns, {.outlier_share = 0.05},
                            seed);
      total += simulation.run(30'000);
    }
    EXPECT_LT(total / seeds, 1.02) << call_ns << " ns";
  }
}

TEST(Learner, LosesAtMostTwoPercentToTrials) {
  std::vector<Speed> speeds{{1, 1}};
  for (int i = 1; i < 12; ++i) speeds.push_back({1 + 0.1 * i, (1 + 0.1 * i) * (i % 2 == 0 ? 1.25 : 1)});
  for (const double call_ns : call_times_ns) {
    for (const int calls : {10, 100, 300, 1000, 3000, 30'000}) {
      for (unsigned seed = 0; seed < seeds; ++seed) {
        ASSERT_LE(Simulation(speeds, call_ns, {}, seed).run(calls), 1.02)
            << calls << " calls of " << call_ns << " ns";
      }
    }
    EXPECT_GT(Simulation(speeds, call_ns, {}, 0).run(30'000), 1) << "no trial was made";
  }
}

TEST(Learner, PaysOffATrialThatWasFarWorseThanPredicted) {
  const std::vector<Speed> speeds{{1, 1}, {0.9, 10}, {0.9, 10}, {0.9, 10}, {1, 10}, {1, 10}};
  for (const double call_ns : call_times_ns)
    EXPECT_LE(Simulation(speeds, call_ns, {}, 0).run(50'000), 1.02) << call_ns;
}

TEST(Learner, KeepsItsPlanAmongEquals) {
  for (unsigned seed = 0; seed < seeds; ++seed) {
    Simulation simulation({{1, 1}, {1, 1}, {1, 1}}, 5e4, {.spread = 0.02}, seed);
    simulation.run(20'000);
    EXPECT_EQ(simulation.incumbent(), 0);
  }
}

TEST(Learner, FollowsAChangeInTheMachinesLoad) {
  Simulation simulation({{1, 1}, {0.9, 0.6}}, 5e4, {}, 0);
  simulation.run(5000);
  ASSERT_EQ(simulation.incumbent(), 1);
  simulation.speeds[1].actual = 3;
  simulation.run(30'000);
  EXPECT_EQ(simulation.incumbent(), 0);
}

TEST(Learner, LoadsABackendOnlyWhenItsShareOfTheTimePaysForThat) {
  Simulation simulation({{1, 1}, {0.5, 0.5}}, 5e4, {}, 0);
  simulation.backend.cost_ns = 1e7;
  simulation.run(10'000);  // 2% of these is the cost
  EXPECT_FALSE(simulation.backend.ready());
  simulation.run(10'000);
  EXPECT_TRUE(simulation.backend.ready());
  EXPECT_EQ(simulation.incumbent(), 1);
}

TEST(Learner, NeverRunsAPlanOfABrokenBackend) {
  Simulation simulation({{1, 1}, {0.5, 0.5}}, 5e4, {}, 0);
  simulation.backend.broken = true;
  EXPECT_EQ(simulation.run(10'000), 1);
  EXPECT_TRUE(simulation.backend.left_out());
}

TEST(Learner, TakesTheModelsWordForANewBackendUnlessItsPlanIsFarQuickerAlready) {
  const std::array<Plan, 2> plans{};
  for (const double ns : {1000, 100}) {
    TrialBudget budget;
    Learner learner({{plans.data(), 1000}, {&plans[1], 900}}, plans.data(), 1000, 0, budget);
    for (int call = 0; call < 2; ++call) learner.observe({plans.data(), ns, 1000, 1});
    learner.promote(&plans[1]);
    EXPECT_EQ(learner.incumbent(), &plans.at(ns == 1000 ? 1 : 0));
  }
}

}  // namespace
}  // namespace shunt::test
