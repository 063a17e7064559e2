// Many threads, random shapes and forks, over threaded OpenBLAS. The fixture checks every result.
#include <algorithm>
#include <iostream>

#include "tests/stress/both_ways.hpp"

namespace shunt::test {
namespace {

struct Round {
  int64_t seconds = 0, resident_kb = 0, buffers_kb = 0, allocated_kb = 0, files = 0;
};

class Soak : public EachPolicy {
 protected:
  static std::vector<Round> soak(int seconds, int threads) {
    const Recorded run = record(
        way(),
        {.argv = steps("soak", "rounds " + std::to_string(seconds) + " " + std::to_string(threads) + " 3 1"),
         .env = settings(),
         .timeout_s = seconds + 240},
        openblas_host());
    EXPECT_EQ(run.err, "");
    EXPECT_GT(run.report.backends({.routine = "dgemm"}).size(), policy() == "random" ? 2 : 0) << run.report;
    std::cout << run.report.calls({.nested = false}) << " calls\n";
    std::vector<Round> rounds;
    std::istringstream lines(run.out);
    for (Round round; lines >> round.seconds >> round.resident_kb >> round.buffers_kb >> round.allocated_kb >>
                      round.files;)
      rounds.push_back(round);
    return rounds;
  }
};
INSTANTIATE_BOTH_WAYS(Soak);

TEST_P(Soak, GivesRightResults) { EXPECT_THAT(soak(0, 16), testing::SizeIs(1)); }

// Without forks or a host's threads, for a Shunt that was built with a sanitizer.
using Crowd = Soak;
INSTANTIATE_BOTH_WAYS(Crowd);

TEST_P(Crowd, GetsRightResultsWhileSomeAreVerified) {
  const Recorded run = record(way(),
                              {.argv = steps("soak", "rounds 0 8 0 2"),
                               .env = settings() | Environment{{"SHUNT_VERIFY", "0.01"}},
                               .timeout_s = 280},
                              reference_host());
  EXPECT_EQ(run.err, "");
  EXPECT_GT(run.report.calls({.backend = "native"}), 0) << run.report;
}

using LongSoak = Soak;
INSTANTIATE_BOTH_WAYS(LongSoak);

TEST_P(LongSoak, KeepsItsMemoryFlat) {
  const std::vector<Round> rounds = soak(600, 64);
  ASSERT_GE(rounds.size(), 20);
  const auto median_of_fifth = [&](size_t fifth, int64_t Round::*field) {
    std::vector<int64_t> values;
    for (size_t i = rounds.size() * fifth / 5; i < rounds.size() * (fifth + 1) / 5; ++i)
      values.push_back(rounds[i].*field);
    std::ranges::sort(values);
    return values[values.size() / 2];
  };
  for (size_t fifth = 0; fifth < 5; ++fifth) {
    std::cout << median_of_fifth(fifth, &Round::resident_kb) << " KB resident, "
              << median_of_fifth(fifth, &Round::allocated_kb) << " KB allocated\n";
  }
  for (const auto field : {&Round::resident_kb, &Round::allocated_kb, &Round::files})
    EXPECT_LE(median_of_fifth(4, field), median_of_fifth(2, field) * 21 / 20);
  // Buffers come only with a new record of calls at once. A leak beside them would grow in most rounds.
  size_t growths = 0;
  for (size_t i = rounds.size() / 2; i < rounds.size(); ++i)
    growths += rounds[i].buffers_kb > rounds[i - 1].buffers_kb ? 1 : 0;
  std::cout << "the buffers grew in " << growths << " of the last " << rounds.size() / 2 << " rounds\n";
  EXPECT_LE(growths, rounds.size() / 10);
}

}  // namespace
}  // namespace shunt::test
