// Awkward operands through the splits and the library backends. The fixture checks the results.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

class Numbers : public EachPolicy {
 protected:
  // Over the reference, so that no fault is the host's.
  static ParsedReport check(const std::string& words) {
    return record(way(), {.argv = steps("numbers", words), .env = settings()}, reference_host()).report;
  }

  static void expect_split(const ParsedReport& report, const std::string& routine) {
    EXPECT_GT(report.calls({.routine = routine}), 0) << report;
    if (!forced() || policy() == "xsmm") return;
    EXPECT_GT(report.calls({.routine = routine, .backend = policy(), .least_threads = 2}), 0)
        << routine << report;
  }
};
INSTANTIATE_EACH_POLICY(Numbers, "auto", "native", "openblas", "blis", "xsmm", "mkl");

TEST_P(Numbers, ProductsStayInsideTheirArrays) {
  const ParsedReport report = check("products");
  for (const char* routine : {"dgemm", "cgemm", "zgemm"}) expect_split(report, routine);
  EXPECT_EQ(report.calls({.routine = "sgemm"}), 30) << report;
  if (policy() == "xsmm") {
    EXPECT_GT(report.calls({.routine = "sgemm", .backend = "xsmm"}), 0) << report;
  }
}

TEST_P(Numbers, OtherTrianglesAreLeftAlone) {
  const ParsedReport report = check("triangles");
  for (const char* routine : {"dsyrk", "zherk", "dtrsm"}) expect_split(report, routine);
}

TEST_P(Numbers, IncrementsMayBeNegative) { expect_split(check("increments"), "dgemv"); }

TEST_P(Numbers, OffsetsMayPassTwoToThe31) { EXPECT_EQ(check("far-columns").calls({.routine = "sgemm"}), 3); }

TEST_P(Numbers, SpecialValuesStayWhereTheyBelong) {
  const ParsedReport report = check("special-values norms pivots");
  expect_split(report, "dgemm");
  EXPECT_EQ(report.calls({.routine = "dnrm2"}), 2) << report;
  EXPECT_EQ(report.calls({.routine = "dgetrf", .nested = false}), 2) << report;
}

using Disputed = EachWay;
INSTANTIATE_EACH_WAY(Disputed);

TEST_P(Disputed, ResultsAreTheHostsOwn) {
  for (const Host& host : {reference_host(), openblas_host()}) {
    SCOPED_TRACE(host.blas);
    const Command command{
        .argv = steps("numbers", "disputed"),
        .env = {{"OPENBLAS_NUM_THREADS", "1"}, {"SHUNT_THREADS", "2"}, {"SHUNT_POLICY", "auto,daxpy=blis"}}};
    const Recorded run = record(GetParam(), command, host);
    EXPECT_EQ(run.out, run_under(Way::without_shunt, command, host).out);
    EXPECT_EQ(run.report.calls({.backend = "host"}), 40) << run.report;
  }
}

}  // namespace
}  // namespace shunt::test
