// Programs of MKL's sparse interface, with MKL and without.
#include "backends/machine/job.hpp"
#include "tests/shim/sparse/sparse_runs.hpp"

namespace shunt::test {
namespace {

class SparseMkl : public WithKernels {
 protected:
  void SetUp() override {
    WithKernels::SetUp();
    if (mkl_root().empty()) GTEST_SKIP() << "MKLROOT names no MKL";
  }

  static Command command(const std::string& words, const Environment& env) {
    return {.argv = steps("mkl_sparse_linked", words),
            .env = Environment{{"MKL_THREADING_LAYER", "GNU"}, {"OMP_WAIT_POLICY", "passive"}} | env};
  }

  // With repeated entries and infinities too.
  static Recorded strictly(const std::string& words, const Environment& env = under_policy("native")) {
    return record(Way::preloaded, command("strict " + words, env));
  }
};

TEST_F(SparseMkl, PlansEveryFormOfCompressedMatrices) {
  for (const std::string precision : {"s", "d", "c", "z"}) {
    const Recorded run = strictly("order 100 in " + precision + " forms csr forms csc");
    EXPECT_GT(native_calls(run, "mkl_sparse_" + precision + "_mv"), 0);
    EXPECT_GT(native_calls(run, "mkl_sparse_" + precision + "_mm"), 0);
    EXPECT_THAT(run.report.backends(), ElementsAre("native")) << run.report;
  }
}

TEST_F(SparseMkl, AgreesWithMklUnderEachPolicy) {
  for (const char* policy : {"auto", "static", "host", "native"}) {
    const Recorded run = as_without_shunt(
        command("order 100 forms csr forms coo in z forms csc forms coo", under_policy(policy)));
    if (policy != std::string("auto")) {
      EXPECT_EQ(native_calls(run) == 0, policy == std::string("host")) << run.report;
    }
  }
}

TEST_F(SparseMkl, ConvertsToEachFormatAndSeesEachChange) {
  for (const std::string& format : converted_formats) {
    const Environment forced = under_policy("native/" + format);
    EXPECT_EQ(strictly(suited_to(format, "mv optimized"), forced).report.calls({.algorithm = format}), 3)
        << format;
    // Each of the 9 calls of optimize is followed by 2 products.
    const Recorded run = record(
        Way::preloaded, command(suited_to(format, "changes csr N changes csc N changes coo N"), forced));
    EXPECT_EQ(run.report.calls({.algorithm = format}), 18) << run.report;
  }
}

// MKL itself keeps the old value there.
TEST_F(SparseMkl, SeesAValueThatIsSetInAnOptimisedTranspose) {
  for (const char* policy : {"auto", "static", "random", "native/sell"})
    EXPECT_EQ(record(Way::preloaded, command("changes csr T", under_policy(policy))).report.calls(), 18);
}

TEST_F(SparseMkl, ConvertsNothingWithoutOptimizeOrAgainstTheMemoryHint) {
  const Recorded run =
      record(Way::preloaded, command("mv hint-only mv no-memory", under_policy("native/sell")));
  EXPECT_EQ(run.report.calls({.backend = "host"}), 4) << run.report;
}

// In these cases MKL goes on reading the program's own arrays.
TEST_F(SparseMkl, SeesEachWriteToTheArraysThatMklSees) {
  for (const char* policy : {"auto", "static", "random"}) {
    const Recorded run = as_without_shunt(
        command("writes csr - writes csr T writes csc N writes coo N", under_policy(policy)));
    const std::vector<std::string> sums = lines_of(run.out);
    for (size_t i = 0; i < sums.size(); i += 2) EXPECT_NE(sums[i], sums.at(i + 1));
  }
  const Recorded run = record(Way::preloaded, command("writes csr N", under_policy("static")));
  EXPECT_EQ(run.report.calls({.algorithm = "csr"}), 0) << run.report;
  EXPECT_GT(native_calls(run), 0);
}

TEST_F(SparseMkl, ProductsAreRealHandles) {
  for (const std::string precision : {"d", "c"}) {
    const Recorded run =
        as_without_shunt(command("order 100 in " + precision + " spmm converted", under_policy("native")));
    EXPECT_EQ(run.report.calls({.routine = "mkl_sparse_spmm", .algorithm = "spgemm"}), 24) << run.report;
    EXPECT_THAT(run.report.backends(), ElementsAre("native"));
  }
}

TEST_F(SparseMkl, AProductCanBeUpdatedAndComputedAgain) {
  EXPECT_EQ(as_without_shunt(command("renew", under_policy("native"))).report.calls({.algorithm = "spgemm"}),
            1);
}

TEST_F(SparseMkl, AdoptsTheProductsThatMklMakes) {
  const Recorded run =
      as_without_shunt(command("order 100 spmm", under_policy("native,mkl_sparse_spmm=host")));
  EXPECT_EQ(native_calls(run), 48) << run.report;
}

TEST_F(SparseMkl, ServesWideIntegersAndFortran) {
  const Environment wide = under_policy("native") | Environment{{"MKL_INTERFACE_LAYER", "ILP64"}};
  for (const Recorded& run : {strictly("in z fortran 32 fortran 64 in s fortran 32 fortran 64"),
                              strictly("order 100 wide fortran 32 forms csr spmm old", wide)}) {
    EXPECT_GE(native_calls(run), 12);
    EXPECT_THAT(run.report.backends(), ElementsAre("native")) << run.report;
  }
}

TEST_F(SparseMkl, LeavesWhatIsOddToMkl) {
  const Recorded run = as_without_shunt(command("misuse", under_policy("native")));
  EXPECT_EQ(run.report.calls({.backend = "host"}), 11) << run.report;
}

TEST_F(SparseMkl, IsNotMisledByAnAddressThatComesBack) {
  EXPECT_EQ(as_without_shunt(command("reuse", under_policy("native"))).report.calls({.backend = "host"}), 16);
}

TEST_F(SparseMkl, KeepsToTheThreadsThatMklHas) {
  const auto threaded_calls = [](const char* threads) {
    const Environment env{
        {"SHUNT_POLICY", "native/csr/2"}, {"MKL_NUM_THREADS", threads}, {"MKL_DYNAMIC", "FALSE"}};
    return record(Way::preloaded, command("mv optimized", env)).report.calls({.least_threads = 2});
  };
  EXPECT_EQ(threaded_calls("1"), 0);
  if (usable_cores() < 2) GTEST_SKIP() << "there is one core";
  EXPECT_EQ(threaded_calls("2"), 2);
}

TEST_F(SparseMkl, VerifyingRaisesNoFalseAlarm) {
  const Outcome outcome = run_under(
      Way::preloaded,
      command("order 100 in c forms csr spmm",
              under_policy("native") | Environment{{"SHUNT_VERIFY", "1"}, {"SHUNT_REPORT", "stderr"}}));
  EXPECT_EQ(outcome.status, 0);
  EXPECT_THAT(line_of_checks(outcome), HasSubstr("calls checked against the host; all agreed")) << outcome;
}

Recorded without_mkl(const std::string& words, const std::string& policy) {
  return record(Way::without_shunt,
                {.argv = steps("mkl_sparse", "strict order 100 " + words), .env = under_policy(policy)});
}

TEST(WithoutMkl, TheOlderRoutinesAreServedUnderAnyPolicy) {
  for (const char* policy : {"auto", "host"}) {
    const Recorded run = without_mkl("in s old in d old in c old in z old", policy);
    for (const char* routine : {"mkl_scsrmv", "mkl_dcsrmm", "mkl_ccsrgemv", "mkl_cspblas_zcsrgemv"})
      EXPECT_GT(native_calls(run, routine), 0) << routine;
    EXPECT_THAT(run.report.backends(), ElementsAre("native"));
  }
}

TEST(WithoutMkl, TheOlderRoutinesNameABadArgument) {
  EXPECT_THAT(lines_of(without_mkl("misuse-old old", "auto").err),
              ElementsAre(HasSubstr("mkl_dcsrgemv does nothing: transa"), HasSubstr("a size"),
                          HasSubstr("matdescra")));
}

TEST(WithoutMkl, HandlesStillMultiply) {
  EXPECT_THAT(without_mkl("forms csr forms coo in z forms csc spmm fortran 64", "auto").report.backends(),
              ElementsAre("native"));
}

}  // namespace
}  // namespace shunt::test
