// Runs the built `shunt` command in a scratch folder.
#pragma once

#include <gmock/gmock.h>

#include "tests/support/files.hpp"
#include "tests/support/under_shunt.hpp"

namespace shunt::test {

using testing::AllOf;
using testing::Contains;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::Not;
using testing::StartsWith;
using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

class ShuntCommand : public testing::Test {
 protected:
  Outcome shunt(const Words& arguments, const Environment& env = {}, const std::string& input = {}) const {
    return run({.argv = Words{program} + arguments,
                .env = Environment{{"XDG_CACHE_HOME", cache_.path()}} | env,
                .input = input,
                .directory = folder.path()});
  }

  // The status, nothing on stdout, and one line on stderr that holds `cause`.
  void expect_refusal(const Words& arguments, int status, const std::string& cause) const {
    SCOPED_TRACE(testing::PrintToString(arguments));
    const Outcome outcome = shunt(arguments);
    EXPECT_EQ(outcome.status, status) << outcome;
    EXPECT_EQ(outcome.out, "");
    EXPECT_THAT(lines_of(outcome.err), ElementsAre(AllOf(StartsWith("shunt: "), HasSubstr(cause))));
  }

  std::string program = built("bin/shunt");
  TempDir folder;

 private:
  TempDir cache_;
};

}  // namespace shunt::test
