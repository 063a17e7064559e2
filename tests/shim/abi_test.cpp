// Integer widths, complex returns and error handlers.
#include "tests/shim/black_box.hpp"

namespace shunt::test {
namespace {

using Abi = EachWay;
INSTANTIATE_EACH_WAY(Abi);

TEST_P(Abi, PlansForAHostWithWideIntegers) {
  for (const Host& host :
       {wide_host("blas64", "lapack64"), wide_host("openblas64-pthread", "openblas64-pthread")}) {
    SCOPED_TRACE(host.blas);
    const Recorded run = record(
        GetParam(),
        {.argv = steps("calls_wide",
                       "gemm 256 257 258 2 cblas-gemm 4 4 4 3 wide-stride vectors solve 100 eigenvalues 30"),
         .env = splitting()},
        host);
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .nested = false}), 6) << run.report;
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = "openblas", .nested = false}), 5)
        << run.report;
    EXPECT_GT(run.report.calls({.backend = "openblas", .nested = true}), 0) << run.report;
    EXPECT_THAT(run.report.rows, Contains(AllOf(testing::Field(&ParsedReport::Row::m, 256),
                                                testing::Field(&ParsedReport::Row::k, 258))));
  }
}

TEST_P(Abi, FindsTheWidthOfAHostWithoutLapack) {
  const Recorded run = record(
      GetParam(), {.argv = steps("calls_wide", "wide-stride vectors gemm 256 256 256 1"), .env = splitting()},
      {system_library("blas64/libblas64.so.3")});
  EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = "host"}), 1) << run.report;
  EXPECT_EQ(run.report.calls(split_gemm), 1) << run.report;
}

TEST(TwoWidths, KeepsTwoWidthsApartInOneProcess) {
  const std::string narrow = fixture("libplugin.so");
  const std::string wide = fixture("libplugin_wide.so");
  for (const auto& [first, second] : {std::pair(narrow, wide), std::pair(wide, narrow)}) {
    SCOPED_TRACE(first);
    const Recorded run = record(Way::preloaded, {.argv = steps("loader", "",
                                                               {"work", first, "256", "work", second, "256",
                                                                "work", first, "256", "work", second, "256"}),
                                                 .env = splitting()});
    EXPECT_EQ(run.report.calls({.routine = "dgemm", .backend = "openblas", .nested = false}), 8)
        << run.report;
  }
}

// A drop-in stands only for the library of its name, so the wide module goes past it.
TEST(TwoWidths, DropInLivesBesideAWideModule) {
  const std::string narrow = fixture("libplugin.so");
  const Recorded run =
      record(Way::drop_in, {.argv = steps("loader", "",
                                          {"work", narrow, "256", "work", fixture("libplugin_wide.so"), "256",
                                           "work", narrow, "256"}),
                            .env = splitting()});
  EXPECT_EQ(run.report.calls({.routine = "dgemm", .nested = false}), 4) << run.report;
}

TEST_P(Abi, ReturnsComplexValuesAsTheHostDoes) {
  const std::pair<const char*, Host> programs[] = {{"complex_dots", {}},
                                                   {"intel_dots", {fixture("libintel_host.so")}}};
  for (const auto& [program, host] : programs) {
    for (const char* policy : {"auto", "host", "openblas"}) {
      SCOPED_TRACE(std::string(program) + " under " + policy);
      const Recorded run =
          record(GetParam(), {.argv = steps(program), .env = {{"SHUNT_POLICY", policy}}}, host);
      for (const char* routine : {"cdotu", "cdotc", "zdotu", "zdotc"}) {
        EXPECT_EQ(run.report.calls({.routine = routine}), 1000) << run.report;
      }
    }
  }
}

const std::vector<std::string> blas_complaints{"DGEMM 1", "DGEMM 3",  "DGEMM 13", "DGEMV 8",
                                               "DTRSM 9", "DGETRF 4", "DSYEV 2"};

using Handler = EachPolicy;
INSTANTIATE_EACH_POLICY(Handler, "auto", "openblas", "blis");

TEST_P(Handler, IsCalledOnceWithTheReferencesNumber) {
  const Recorded run = record(way(), {.argv = steps("handler", "fortran lapack good"), .env = settings()});
  EXPECT_EQ(lines_of(run.out), blas_complaints);
  EXPECT_EQ(run.err, "");
}

// The reference's CBLAS checks options itself, and leaves sizes to the Fortran routine and its handler.
TEST_P(Handler, IsCalledOnceForCblas) {
  const Recorded run = record(way(), {.argv = steps("handler", "cblas good"), .env = settings()});
  EXPECT_THAT(lines_of(run.out),
              ElementsAre("cblas_dgemm 1", "cblas_dgemm 3", AnyOf("cblas_dgemm 4", "DGEMM 3"),
                          AnyOf("cblas_dgemm 14", "DGEMM 13")));
  EXPECT_EQ(run.err, "");
}

TEST_P(Handler, MayJumpOrThrowAndLaterCallsAreNotNested) {
  for (const std::string escape : {"jump", "throw"}) {
    SCOPED_TRACE(escape);
    const Recorded run =
        record(way(), {.argv = steps("handler", escape + " good fortran deep cblas deep lapack deep good"),
                       .env = settings()});
    std::vector<std::string> lines = lines_of(run.out);
    EXPECT_EQ(std::erase(lines, "caught"), escape == "throw" ? 11 : 0);
    ASSERT_EQ(lines.size(), 11) << run;
    lines.erase(lines.begin() + 5, lines.begin() + 9);
    EXPECT_EQ(lines, blas_complaints);
    EXPECT_EQ(run.report.calls({.routine = "ddot", .nested = false}), 3) << run.report;
    EXPECT_EQ(run.report.calls({.nested = true}), 0) << run.report;
  }
}

TEST_P(Handler, WhenAbsentTheHostReactsAsEver) {
  for (const Host& host : {reference_host(), openblas_host()}) {
    for (const char* calls : {"good fortran", "good lapack", "good cblas"}) {
      SCOPED_TRACE(host.blas + ": " + calls);
      const Command command{.argv = steps("no_handler", calls), .env = settings()};
      const Outcome expected = run_under(Way::without_shunt, command, host);
      ASSERT_NE(expected.out + expected.err, "");
      const Outcome outcome = run_under(way(), command, host);
      EXPECT_EQ(outcome.status, expected.status);
      EXPECT_EQ(outcome.out, expected.out);
      EXPECT_EQ(outcome.err, expected.err);
    }
  }
}

}  // namespace
}  // namespace shunt::test
