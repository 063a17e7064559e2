// A setgid program takes no orders from its caller's environment. The kernel marks a setuid one the same way.
#include <sys/stat.h>
#include <unistd.h>

#include "policy/variables/variables.hpp"
#include "tests/guards/decoys.hpp"

namespace shunt::test {
namespace {

class Privileged : public testing::TestWithParam<const char*> {
 protected:
  void SetUp() override {
    std::filesystem::copy_file(fixture(GetParam()), raised);
    std::vector<gid_t> groups(getgroups(0, nullptr));
    getgroups(static_cast<int>(groups.size()), groups.data());
    groups.push_back(getgid() + 1);
    const auto takes = [&](gid_t group) {
      return group != getgid() && chown(raised.c_str(), -1, group) == 0;
    };
    if (std::ranges::none_of(groups, takes)) GTEST_SKIP() << "it needs root, or a second group";
    chmod(raised.c_str(), S_ISGID | 0700 | S_IXGRP);
    if (run({.argv = {raised}}).out != "raised\n") GTEST_SKIP() << "the mount or the process forbids setgid";
    plant_decoys(decoys);
    std::filesystem::create_directory(written);
  }

  // Whether anything is said or written.
  bool has_effect(const std::string& program, const char* policy, const Environment& env) const {
    const Outcome outcome = run({.argv = {program, policy}, .env = env});
    EXPECT_EQ(outcome.status, 0) << outcome;
    const std::vector<std::string> names = names_in(written);
    for (const std::string& name : names) std::filesystem::remove_all(written + "/" + name);
    return !outcome.err.empty() || !names.empty();
  }

  void expect_ignored(const char* policy, const Environment& env) const {
    SCOPED_TRACE(testing::PrintToString(env));
    EXPECT_TRUE(has_effect(fixture(GetParam()), policy, env)) << "it has none without setgid either";
    EXPECT_FALSE(has_effect(raised, policy, env));
  }

  TempDir folder;
  const std::string raised = folder / "raised", decoys = folder / "decoys", written = folder / "written";
};
INSTANTIATE_TEST_SUITE_P(, Privileged, testing::Values("privileged", "privileged_drop_in"),
                         [](const auto& each) { return each.index == 0 ? "linked" : "drop_in"; });

TEST_P(Privileged, IgnoresEachOfShuntsVariables) {
  Environment all;
  for (const Variable& variable : variables()) all[variable.name] = "%bad";
  expect_ignored("host", all);
  expect_ignored("host", {{"SHUNT_REPORT", written + "/report.json"}});
  expect_ignored("openblas", {{"SHUNT_BACKENDS", "openblas=" + decoys}});
  if (std::string_view(GetParam()).ends_with("drop_in"))
    expect_ignored("host", {{"SHUNT_HOST", decoys + "/libblis.so.4"}});
}

TEST_P(Privileged, WritesNoCache) {
  for (const char* name : {"SHUNT_CACHE", "XDG_CACHE_HOME", "HOME"})
    expect_ignored("auto", {{name, written}});
}

TEST_P(Privileged, LooksForNoBackendWhereTheCallerSays) {
  const Environment env{{"MKLROOT", decoys}, {"CONDA_PREFIX", decoys}};
  EXPECT_THAT(run({.argv = {fixture(GetParam()), "mkl"}, .env = env}).err, StartsWith("decoy"));
  EXPECT_THAT(run({.argv = {raised, "mkl"}, .env = env}).err, Not(HasSubstr("decoy")));
}

TEST_P(Privileged, HandsNoVariableToItsPrivateLibraries) {
  expect_ignored("blis", {{"BLIS_ARCH_DEBUG", "1"}});
}

TEST_P(Privileged, StartsNoCuda) {
  EXPECT_THAT(lines_of(run({.argv = {raised, "cublas", "host", "cublas"}}).err),
              ElementsAre(HasSubstr("in a setuid program")));
}

}  // namespace
}  // namespace shunt::test
