// The plugin finds the operators of the corpus and no look-alike, and its programs compute the same.
#include "tests/plugin/corpus.hpp"

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>

#include "tests/support/files.hpp"
#include "tests/support/process.hpp"

namespace shunt::test {
namespace {

using Names = std::multiset<std::string>;
using nlohmann::json;

Names without(const Names& names, const Names& removed) {
  Names rest;
  std::ranges::set_difference(names, removed, std::inserter(rest, rest.end()));
  return rest;
}

// Those findings of a list that lie in the lines of one case.
std::vector<json> findings_in(const json& list, const std::string& file, const CorpusCase& each) {
  std::vector<json> findings;
  for (const json& finding : list) {
    if (finding.at("file").get<std::string>().ends_with(file) && each.holds(finding.at("line"))) {
      findings.push_back(finding);
    }
  }
  return findings;
}

void check_operators(const CorpusCase& each, const Names& found) {
  EXPECT_EQ(without(each.expected, found), each.missed)
      << "what is missed is not as marked; found " << testing::PrintToString(found);
}

void check_look_alike(const CorpusCase& each, const Names& found, const std::vector<json>& near_misses) {
  EXPECT_THAT(found, testing::Each(testing::AnyOfArray(each.allowed.begin(), each.allowed.end())));
  if (each.has_products && found.empty()) {
    EXPECT_FALSE(near_misses.empty()) << "no near miss says why it is left alone";
  }
  for (const json& near_miss : near_misses) EXPECT_NE(near_miss.at("reason"), "");
}

void check_runs(const std::string& file, const std::vector<std::string>& flags) {
  SCOPED_TRACE(file + " " + testing::PrintToString(flags));
  const std::vector<CorpusCase> cases = read_corpus(file);
  const auto operators = compare_builds(corpus_path(file), flags, {cases.begin(), cases.end()});
  // Unoptimised, flang leaves array syntax to its library.
  if (file.ends_with(".f90") && flags.front() == "-O0") return;
  for (size_t i = 0; i < cases.size(); i++) {
    const CorpusCase& each = cases[i];
    for (const std::string& name : without(without(each.expected, each.missed), each.idle)) {
      EXPECT_TRUE(operators[i].contains(name)) << "Shunt ran no " << name << " for " << each.name;
    }
    if (!each.is_look_alike()) continue;
    for (const std::string& name : operators[i]) {
      EXPECT_TRUE(each.allowed.contains(name)) << "Shunt ran " << name << " for " << each.name;
    }
  }
}

class CorpusFile : public PluginTest, public testing::WithParamInterface<std::string> {};

TEST_P(CorpusFile, IsScannedAsMarked) {
  const std::string& file = GetParam();
  const Outcome outcome =
      run({.argv = {built("bin/shunt"), "scan", "--json", corpus_path(file), "--", "-O2"}});
  ASSERT_EQ(outcome.status, 0) << outcome;
  const json scan = json::parse(outcome.out);
  for (const CorpusCase& each : read_corpus(file)) {
    SCOPED_TRACE(each.name);
    Names found;
    for (const json& finding : findings_in(scan.at("operators"), file, each)) {
      found.emplace(finding.at("operator"));
      EXPECT_NE(finding.at("formula"), "");
      EXPECT_NE(finding.at("function"), "");
    }
    if (each.is_look_alike()) {
      check_look_alike(each, found, findings_in(scan.at("rejected"), file, each));
    } else {
      check_operators(each, found);
    }
  }
}

TEST_P(CorpusFile, ComputesTheSameWithShunt) { check_runs(GetParam(), {"-O2"}); }

INSTANTIATE_TEST_SUITE_P(, CorpusFile, testing::ValuesIn(corpus_files()), [](const auto& file) {
  std::string name = file.param;
  std::ranges::replace(name, '.', '_');
  return name;
});

using Corpus = PluginTest;

TEST_F(Corpus, ComputesTheSameUnoptimised) {
  for (const char* file : {"level2.c", "hazards.c", "legacy.f"}) check_runs(file, {"-O0"});
}

TEST_F(Corpus, ComputesTheSameFullyOptimised) {
  for (const char* file : {"level3.c", "modern.f90"}) check_runs(file, {"-O3", "-march=native"});
}

// IsScannedAsMarked holds the marks to the truth.
TEST_F(Corpus, IsNineTenthsRecognised) {
  int operators = 0, recognised = 0, look_alikes = 0;
  for (const std::string& file : corpus_files()) {
    for (const CorpusCase& each : read_corpus(file)) {
      (each.is_look_alike() ? look_alikes : operators)++;
      if (!each.missed.empty()) {
        std::cout << "missed: " << each.name << " in " << file << '\n';
      } else if (!each.is_look_alike()) {
        recognised++;
      }
    }
  }
  std::cout << recognised << " of " << operators << " recognised; " << look_alikes << " look-alikes\n";
  EXPECT_GE(operators, 90);
  EXPECT_GE(look_alikes, 35);
  EXPECT_GE(recognised, 0.9 * operators);
}

using LongCorpus = PluginTest;

TEST_F(LongCorpus, ComputesTheSameAtOtherLevels) {
  for (const std::string& file : corpus_files()) {
    check_runs(file, {"-O0"});
    check_runs(file, {"-O3", "-march=native"});
  }
}

}  // namespace
}  // namespace shunt::test
