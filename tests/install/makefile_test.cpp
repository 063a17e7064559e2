// CI builds with UNITED=1, and the README's commands without.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

TEST(PlainBuild, CompilesNoSourcesAsOne) {
  const TempDir build;
  const Outcome plan = run({.argv = {"make", "-C", SHUNT_SOURCE_DIR, "--dry-run", "MAKE=true",
                                     "BUILD=" + build.path(), "test-binaries"}});
  ASSERT_EQ(plan.status, 0) << plan.err;
  EXPECT_THAT(lines_of(plan.out), Contains(HasSubstr("-c tools/report/sources.cpp")));
  EXPECT_THAT(lines_of(plan.out), Each(Not(HasSubstr("one by one"))));
}

}  // namespace
}  // namespace shunt::test
