// Operands of more than 2^31 elements. The fixture checks the results.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

Recorded take_huge(Way way, const std::string& name, const std::string& words, const Environment& env) {
  return record(way, {.argv = steps(name, words), .env = env, .timeout_s = 900},
                name == "huge" ? openblas_host() : Host{});
}

TEST(Huge, AVectorIsReadToItsEnd) {
  EXPECT_EQ(take_huge(Way::preloaded, "huge_wide", "read-vector", {}).report.calls({.nested = false}), 2);
}

TEST(Huge, AMatrixIsReadToItsEnd) {
  const Recorded run = take_huge(Way::drop_in, "huge", "read-matrix", {{"SHUNT_POLICY", "native"}});
  EXPECT_EQ(run.report.calls({.backend = "native"}), 2) << run.report;
}

using LongHuge = EachPolicy;
INSTANTIATE_TEST_SUITE_P(, LongHuge,
                         testing::Values(std::tuple(Way::preloaded, "auto"),
                                         std::tuple(Way::drop_in, "native"),
                                         std::tuple(Way::preloaded, "openblas"),
                                         std::tuple(Way::drop_in, "blis"), std::tuple(Way::preloaded, "mkl"),
                                         std::tuple(Way::drop_in, "random")),
                         EachPolicy::case_name);

TEST_P(LongHuge, OperandsAreReadAndWritten) {
  const Recorded run = take_huge(
      way(), "huge", "read-vector sum-vector write-vector read-matrix read-more write-matrix factor-matrix",
      settings());
  EXPECT_EQ(run.report.calls({.nested = false}), 19) << run.report;
  EXPECT_THAT(run.report.backends(), Contains(Not("host")));
}

TEST(LongHugeWide, AVectorIsReadAndWritten) {
  EXPECT_EQ(
      take_huge(Way::preloaded, "huge_wide", "sum-vector write-vector", {}).report.calls({.nested = false}),
      4);
}

}  // namespace
}  // namespace shunt::test
