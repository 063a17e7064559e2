// Netlib's LAPACK testers: under Shunt they must fail nothing that the host alone passes.
#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <regex>
#include <set>

#include "tests/programs/suite.hpp"
#include "tests/support/files.hpp"

namespace shunt::test {
namespace {

struct Tester {
  std::string program;
  std::string input;
  std::set<std::string> families{};  // of a linear-equation input, such as "GE"; empty for all
  std::string folder = "lapack";
};

std::ostream& operator<<(std::ostream& stream, const Tester& tester) {
  return stream << tester.program << '_' << tester.input;
}

std::string input_of(const Tester& tester) {
  std::string text = read_file(system_library(tester.folder + "/" + tester.input + ".in"));
  if (tester.families.empty()) return text;
  constexpr size_t header_lines = 16;  // each further line names a precision and a family
  const std::vector<std::string> lines = lines_of(text);
  text.clear();
  for (size_t i = 0; i < lines.size(); ++i) {
    if (i < header_lines || (lines[i].size() >= 3 && tester.families.contains(lines[i].substr(1, 2)))) {
      text += lines[i] + "\n";
    }
  }
  return text;
}

// Lines such as "All tests for DGE routines passed the threshold", without their counts, and the last line.
// The balancing testers say only how many examples they failed.
std::multiset<std::string> passes_in(const std::string& output) {
  std::multiset<std::string> passes;
  for (const std::string& line : lines_of(output)) {
    const auto has = [&](const char* words) { return line.find(words) != std::string::npos; };
    if (has("passed") || has("End of tests") || has("where info is not 0"))
      passes.insert(line.substr(0, line.find('(')));
  }
  return passes;
}

std::vector<std::smatch> matches_in(const std::string& output, const std::string& pattern) {
  const std::regex regex(pattern);
  return {std::sregex_iterator(output.begin(), output.end(), regex), {}};
}

// The testers make their matrices with BLAS, so rounding changes them. One is on the edge of where a driver
// says, with info = n + `offset`, that it cannot reorder the eigenvalues. LAPACK documents that, and its
// later testers accept it. `failure` matches once for each failed case.
bool fails_only_by_refusals(const std::string& output, const std::string& driver, int offset,
                            const char* failure) {
  const auto refusals = matches_in(output, driver + R"( returned INFO= *(\d+)\.\s+N= *(\d+))");
  const auto is_documented = [&](const std::smatch& match) {
    return std::stoi(match[1]) == std::stoi(match[2]) + offset;
  };
  return !refusals.empty() && std::ranges::all_of(refusals, is_documented) &&
         matches_in(output, failure).size() == refusals.size();
}

// Iterative refinement stops at a residual of sqrt(n) rounding errors, and the tester allows just that. A
// residual on the edge passes only if the tester's own product rounds as the solver's did.
bool fails_only_by_a_residuals_last_bit(const std::string& output) {
  const auto misses = matches_in(output, R"(N = +(\d+), NRHS=.*test\( 1\) = +(\d+\.\d+) )");
  const auto is_near = [](const std::smatch& miss) {
    return std::stod(miss[2]) < std::sqrt(std::stod(miss[1])) + 1.6;
  };
  return !misses.empty() && std::ranges::all_of(misses, is_near) &&
         misses.size() == matches_in(output, R"(test\( *\d+\) =)").size();
}

// It compares two solutions of a system that is ill-conditioned, since its diagonal is set to ones.
bool fails_only_by_one_unit_triangle(const std::string& output) {
  return matches_in(output, "Failure in").size() == 1 &&
         matches_in(output, R"(Failure in .TFSM.*DIAG='U', M= 50, N = 50, test= +[345]\d\.)").size() == 1;
}

// Inverse iteration does not orthogonalise vectors whose eigenvalues lie a thousandth of the norm apart.
bool fails_only_by_one_tiny_matrix_in_the_hosts_stein(const std::string& output) {
  const auto misses = matches_in(output, R"(Matrix order= +[1-8], (type=.*), result +\d+ is +(\d+\.\d+)\n)");
  const auto is_like_first = [&](const std::smatch& miss) {
    return miss[1] == misses.front()[1] && std::stod(miss[2]) < 150;
  };
  return !misses.empty() && std::ranges::all_of(misses, is_like_first) &&
         misses.size() == matches_in(output, "Matrix order=").size();
}

struct LapackExcuse {
  const char* paths;
  bool (*holds)(const std::string& output);
  const char* reason;
};

constexpr std::array lapack_excuses{
    LapackExcuse{"for [SDCZ](ES|SX) ",
                 [](const std::string& output) {
                   return fails_only_by_refusals(output, "GEESX?1", 1, R"(test\( *\d+\)=)");
                 },
                 "gees says that it cannot reorder the eigenvalues"},
    LapackExcuse{"for [SDCZ]GS ",
                 [](const std::string& output) {
                   return fails_only_by_refusals(output, "GGES3?", 3, "Matrix order=");
                 },
                 "gges says that it cannot reorder the eigenvalues"},
    LapackExcuse{"for [SDCZ]TFSM ", fails_only_by_one_unit_triangle,
                 "two solutions of one ill-conditioned system differ by under twice what is allowed"},
    LapackExcuse{"for [SDCZ]ST ", fails_only_by_one_tiny_matrix_in_the_hosts_stein,
                 "the host's stein misses its bound on one tiny matrix, by under three times"},
    LapackExcuse{"for (DS|ZC)(GE|PO)SV ", fails_only_by_a_residuals_last_bit,
                 "a refined residual is over its bound by under 1.6 rounding errors"}};

void expect_no_lost_pass(const Tester& tester, const std::vector<Setup>& setups) {
  // The complex eigenvalue testers keep over 100 MB on their stack.
  Command command{.argv = {"sh", "-c", "ulimit -s $(ulimit -Hs); exec \"$0\"",
                           system_library(tester.folder + "/" + tester.program)},
                  .env = environment_of({Way::without_shunt, ""}),
                  .input = input_of(tester),
                  .timeout_s = 3000};
  const std::multiset<std::string> expected = passes_in(run_under(Way::without_shunt, command).out);
  ASSERT_THAT(expected, testing::Not(testing::IsEmpty()));
  for (const Setup& setup : setups) {
    SCOPED_TRACE(setup);
    command.env = environment_of(setup);
    const Recorded run = record(setup.way, command);
    std::vector<std::string> lost;
    std::ranges::set_difference(expected, passes_in(run.out), std::back_inserter(lost));
    for (const LapackExcuse& excuse : lapack_excuses) {
      const auto is_excused = [&](const std::string& line) {
        return !matches_in(line, excuse.paths).empty() && excuse.holds(run.out);
      };
      if (std::erase_if(lost, is_excused) > 0) note(setup.policy + ": excused: " + excuse.reason);
    }
    EXPECT_THAT(lost, testing::IsEmpty()) << run;
    expect_plans_ran(setup, run.report, {});
  }
}

using QuickLapack = testing::TestWithParam<Tester>;
INSTANTIATE_TEST_SUITE_P(, QuickLapack,
                         testing::Values(Tester{"xlintstd", "dtest", {"GE", "PO", "PP", "TR", "QR"}},
                                         Tester{"xlintstc", "ctest", {"GE", "PO"}}, Tester{"xeigtstd", "sep"},
                                         Tester{"xeigtstd", "nep"}, Tester{"xeigtstd", "dgd"},
                                         Tester{"xlintstds", "dstest"}),
                         testing::PrintToStringParamName());

TEST_P(QuickLapack, FailsNothingThatTheHostPasses) {
  expect_no_lost_pass(GetParam(), {{Way::preloaded, "auto"},
                                   {Way::drop_in, "auto"},
                                   {Way::preloaded, random_policy()},
                                   {Way::drop_in, "native"}});
}

// Their matrices are singular, ill conditioned, and near overflow and underflow.
using VerifiedLapack = testing::TestWithParam<Tester>;
INSTANTIATE_TEST_SUITE_P(, VerifiedLapack,
                         testing::Values(Tester{"xlintstd", "dtest", {"GE", "PP", "QR"}},
                                         Tester{"xlintstc", "ctest", {"PO"}}),
                         testing::PrintToStringParamName());

TEST_P(VerifiedLapack, RaisesNoFalseAlarm) {
  // With its Cooper Lake kernels the host's scasum is wrong, so that an alarm would be a true one.
  const Environment sound_host{{"OPENBLAS_CORETYPE", "Nehalem"}};
  const Outcome outcome = run_under(
      Way::preloaded,
      {.argv = {system_library("lapack/" + GetParam().program)},
       .env = sound_host |
              Environment{{"SHUNT_POLICY", "native"}, {"SHUNT_VERIFY", "1"}, {"SHUNT_REPORT", "stderr"}},
       .input = input_of(GetParam()),
       .timeout_s = 280});
  EXPECT_THAT(outcome.err, testing::HasSubstr("calls checked against the host; all agreed"));
}

std::vector<Tester> all_testers() {
  std::vector<Tester> testers{{"xlintstds", "dstest"}, {"xlintstzc", "zctest"}};
  for (const std::string precision : {"s", "d", "c", "z"}) {
    testers.push_back({"xlintst" + precision, precision + "test"});
    testers.push_back({"xlintstrf" + precision, precision + "test_rfp"});
    for (const char* input : {"nep", "sep", "se2", "svd", "glm", "gqr", "gsv", "csd", "lse"}) {
      testers.push_back({"xeigtst" + precision, input});
    }
    for (const char* input : {"ec", "ed", "gg", "gd", "sb", "sg", "bb", "bal", "bak", "gbal", "gbak"}) {
      testers.push_back({"xeigtst" + precision, precision + input});
    }
  }
  return testers;
}

using LongLapack = testing::TestWithParam<Tester>;
INSTANTIATE_TEST_SUITE_P(, LongLapack, testing::ValuesIn(all_testers()), testing::PrintToStringParamName());

TEST_P(LongLapack, FailsNothingThatTheHostPasses) {
  // Those of gebak pass only strided vectors, for which there is no native kernel.
  const bool has_native_calls = GetParam().input.substr(1) != "bak";
  expect_no_lost_pass(GetParam(), {{Way::preloaded, "auto"},
                                   {Way::preloaded, random_policy()},
                                   {Way::drop_in, has_native_calls ? "native" : "auto"}});
}

std::vector<Tester> wide_testers() {
  std::vector<Tester> testers{{"xlintstd", "dtest", {"GE", "PO", "PP", "TR", "QR"}},
                              {"xlintstc", "ctest", {"GE", "PO"}},
                              {"xeigtstz", "sep"},
                              {"xeigtstz", "nep"}};
  for (const char* input : {"sep", "svd", "nep", "dsg"}) testers.push_back({"xeigtstd", input});
  for (Tester& tester : testers) tester.folder = "lapack64";
  return testers;
}

using LongReachWideLapack = testing::TestWithParam<Tester>;
INSTANTIATE_TEST_SUITE_P(, LongReachWideLapack, testing::ValuesIn(wide_testers()),
                         testing::PrintToStringParamName());

TEST_P(LongReachWideLapack, FailsNothingThatTheHostPasses) {
  expect_no_lost_pass(GetParam(), {{Way::preloaded, "auto"}, {Way::preloaded, "native"}});
}

}  // namespace
}  // namespace shunt::test
