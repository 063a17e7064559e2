// Random nests compute the same with the plugin and without.
#include <gtest/gtest.h>

#include <algorithm>
#include <cstdlib>
#include <iostream>

#include "tests/plugin/builds.hpp"
#include "tests/plugin/corpus.hpp"
#include "tests/plugin/random_nest.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

// Many nests are broken on purpose. This share only shows that the comparison has not become an empty one.
constexpr double least_share_replaced = 0.5;

void check_nests(Language language, unsigned first_seed, unsigned count,
                 const std::vector<std::string>& flags) {
  SCOPED_TRACE(testing::PrintToString(flags));
  std::string text = language == Language::c ? "#include \"" + corpus_path("convention.h") + "\"\n" : "";
  const auto lines = [&] { return static_cast<int>(std::ranges::count(text, '\n')); };
  std::vector<Entry> entries;
  for (unsigned seed = first_seed; seed < first_seed + count; seed++) {
    Entry& entry = entries.emplace_back(random_nest(seed, language));
    entry.first_line = lines() + 1;
    text += entry.text;
    entry.last_line = lines();
  }
  const TempDir scratch;
  const std::string path = scratch / (language == Language::c ? "nests.c" : "nests.f90");
  write_file(path, text);

  const auto operators = compare_builds(path, flags, entries);
  const auto replaced = std::ranges::count_if(operators, [](const auto& names) { return !names.empty(); });
  std::cout << "Shunt ran in " << replaced << " of " << count << " nests from seed " << first_seed << '\n';
  EXPECT_GE(replaced, least_share_replaced * count);
}

using RandomNests = PluginTest;

TEST_F(RandomNests, AgreeInC) { check_nests(Language::c, 0, 120, {"-O1"}); }

TEST_F(RandomNests, AgreeInFortran) { check_nests(Language::fortran, 1000, 40, {"-O1"}); }

// NEST_SEED is the first seed, and NEST_ROUNDS the number of files of each language.
using LongRandomNests = PluginTest;

TEST_F(LongRandomNests, Agree) {
  const auto setting = [](const char* name, unsigned otherwise) {
    const char* value = std::getenv(name);
    return value == nullptr ? otherwise : static_cast<unsigned>(std::stoul(value));
  };
  const std::vector<std::vector<std::string>> levels{{"-O2"}, {"-O0"}, {"-O3", "-march=native"}};
  constexpr unsigned c_nests = 150, fortran_nests = 50;
  unsigned seed = setting("NEST_SEED", 2000);
  for (unsigned round = 0; round < setting("NEST_ROUNDS", 6); round++, seed += c_nests + fortran_nests) {
    check_nests(Language::c, seed, c_nests, levels[round % levels.size()]);
    check_nests(Language::fortran, seed + c_nests, fortran_nests, levels[round % levels.size()]);
  }
}

}  // namespace
}  // namespace shunt::test
