// The policy `random`: which plans it draws, and which choices it holds to.
#include <gmock/gmock.h>

#include <set>

#include "policy/choose/random_policy.hpp"
#include "tests/policy/choose/calls.hpp"

namespace shunt::test {
namespace {

Chooser& random_chooser(const std::string& policy) {
  return chooser_for(policy, "native,xsmm,openblas,blis,reference");
}

std::vector<std::string> draws_of(Chooser& chooser, const Call& call, int count,
                                  const Situation& situation = over_reference) {
  std::vector<std::string> names;
  while (count-- > 0) {
    const Plan& plan = plan_for(chooser, call, situation);
    EXPECT_TRUE(plan.backend == nullptr || plan.backend->ready());
    names.push_back(name_of(plan));
  }
  return names;
}

TEST(RandomPolicy, TakesAWholeNumberForASeed) {
  EXPECT_EQ(seed_in("random"), 1);
  EXPECT_EQ(seed_in("random : 42"), 42);
  EXPECT_EQ(seed_in("random:18446744073709551615"), UINT64_MAX);
  for (const char* name : {"random:", "random:-1", "random:4x", "random:1:2", "random:18446744073709551616",
                           "randomly", "auto:1"})
    EXPECT_FALSE(is_policy_name(name)) << name;
}

TEST(RandomPolicy, DrawsEveryPlanThatIsOfferedAndTheHost) {
  Chooser& chooser = random_chooser("random");
  for (const Call& call : {dgemm(100), call_of("dgetrf", 300, 300, 0), call_of("dnrm2", 0, 100'000, 0)}) {
    const std::vector<std::string> drawn = draws_of(chooser, call, 2000);
    std::set<std::string> offered;
    for (const Ranked& entry : chooser.adviser().rank(ShapeClass(call), over_reference))
      offered.insert(entry.name);
    EXPECT_THAT(offered, testing::IsSupersetOf({"host", "openblas/whole", "reference/whole"}));
    EXPECT_EQ(std::set(drawn.begin(), drawn.end()), offered);
  }
}

TEST(RandomPolicy, RepeatsItsDrawsForTheSameSeedOnly) {
  const auto draws = [](const char* policy) { return draws_of(random_chooser(policy), dgemm(100), 50); };
  EXPECT_EQ(draws("random:7"), draws("Random: 7"));
  EXPECT_NE(draws("random:7"), draws("random:8"));
}

TEST(RandomPolicy, HoldsToOneDrawWhereSignsAndOrdersDependOnThePlan) {
  Situation inside_geev = over_reference;
  inside_geev.settled = true;
  Call eigenvectors = call_of("dsyevd", 0, 200, 0);
  eigenvectors.job = 'V';
  for (const auto& [call, situation] : {std::pair{eigenvectors, over_reference}, {dgemm(100), inside_geev}}) {
    std::set<std::string> choices;
    for (int seed = 0; seed < 8; ++seed) {
      const std::string policy = "random:" + std::to_string(seed);
      const std::string choice = draws_of(chooser_for(policy, "native,reference"), call, 1, situation)[0];
      Chooser& later = chooser_for(policy, "native,reference");
      draws_of(later, dgemm(9), 3);
      EXPECT_THAT(draws_of(later, call, 20, situation), testing::Each(choice));
      choices.insert(choice);
    }
    EXPECT_GT(choices.size(), 1);
  }
}

TEST(RandomPolicy, LeavesTheHostWhatItKeeps) {
  Chooser& chooser = random_chooser("random,dgemv=host");
  for (const Call& call :
       {call_of("idamax", 0, 100, 0), call_of("dgemm", 9, 9, 0), call_of("dgemv", 9, 9, 0)})
    EXPECT_THAT(draws_of(chooser, call, 50), testing::Each("host")) << call.routine->name;
}

}  // namespace
}  // namespace shunt::test
