// Netlib's 24 BLAS and CBLAS testers, as Debian builds them.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>

#include "tests/support/files.hpp"
#include "tests/support/under_shunt.hpp"

namespace shunt::test {
namespace {

struct BlasTester {
  std::string program;
  std::string input;    // empty at level 1
  std::string summary;  // empty where it goes to stdout
};

std::vector<std::string> lines_with(const std::string& text, const char* word) {
  std::vector<std::string> lines = lines_of(text);
  std::erase_if(lines, [&](const std::string& line) { return line.find(word) == std::string::npos; });
  return lines;
}

class NetlibBlas : public EachPolicy {
 protected:
  // The testers exit with 0 whatever they find. Their verdicts are compared with those for the reference,
  // but for the long runs under a forced backend, which have to reach their end without an alarm.
  static ParsedReport expect_pass(const BlasTester& tester, const Host& host) {
    SCOPED_TRACE(tester.program);
    const TempDir folder;
    const Command command{
        .argv = {system_library("blas/" + tester.program)},
        .env = settings(),
        .input = tester.input.empty() ? "" : read_file(system_library("blas/" + tester.input)),
        .directory = folder.path()};
    const auto verdicts = [&](const Outcome& outcome) {
      if (tester.summary.empty()) return outcome.out;
      std::string summary = read_file(folder / tester.summary);
      std::filesystem::remove(folder / tester.summary);
      return summary;
    };
    const Recorded run = record(way(), command, host);
    const std::string found = verdicts(run);
    EXPECT_THAT(lines_with(found, "PASS"), testing::Not(testing::IsEmpty()));
    if (tester.input.empty() || !forced()) {
      const std::string expected = verdicts(run_under(Way::without_shunt, command, reference_host()));
      EXPECT_EQ(lines_with(found, "PASS"), lines_with(expected, "PASS")) << found;
    } else {
      EXPECT_THAT(found, testing::HasSubstr("END OF TESTS"));
    }
    for (const char* alarm : {"FAIL", "SUSPECT", "*****"})
      EXPECT_THAT(lines_with(found, alarm), testing::IsEmpty());
    EXPECT_THAT(run.err, testing::Not(testing::HasSubstr("shunt:")));
    return run.report;
  }

  static void expect_taken(const ParsedReport& report, const std::string& precision,
                           const std::string& level) {
    const std::string routine = precision + (level == "1" ? "axpy" : level == "2" ? "gemv" : "gemm");
    const bool xsmm_offers = routine == "sgemm" || routine == "dgemm";
    const bool offered =
        forced() && (policy() != "xsmm" || xsmm_offers) && (policy() != "blis" || routine != "sgemm");
    EXPECT_GT(report.calls({.routine = routine, .backend = offered ? policy() : ""}), 0) << routine << report;
  }

  template <class Visit>
  static void for_each_tester(Visit visit) {
    for (const std::string precision : {"s", "d", "c", "z"}) {
      for (const std::string level : {"1", "2", "3"}) expect_taken(visit(precision, level), precision, level);
    }
  }
};
INSTANTIATE_EACH_POLICY(NetlibBlas, "auto", "native", "openblas", "blis", "xsmm", "reference", "mkl");

TEST_P(NetlibBlas, FortranTestersPass) {
  for_each_tester([](const std::string& precision, const std::string& level) {
    const std::string program = "xblat" + level + precision;
    const std::string stem = precision + "blat" + level;
    return expect_pass(
        level == "1" ? BlasTester{program, "", ""} : BlasTester{program, stem + ".in", stem + ".out"}, {});
  });
}

TEST_P(NetlibBlas, CblasTestersPass) {
  for_each_tester([](const std::string& precision, const std::string& level) {
    // These testers do not even start on OpenBLAS, which lacks the reference's RowMajorStrg. A drop-in has
    // it.
    const Host host = way() == Way::preloaded ? reference_host() : Host{};
    return expect_pass({"x" + precision + "cblat" + level, level == "1" ? "" : precision + "in" + level, ""},
                       host);
  });
}

}  // namespace
}  // namespace shunt::test
